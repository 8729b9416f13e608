#include "ops/bounds.h"

#include <sys/param.h>

#include "ops/recipe.h"

enum { GROUP_SIZE = 64, QUADS_EACH = 64 };

// Raises two floats in `record`, from position `first`: the greatest size of a negative value, and of a positive one.
static bool measure(Buffer *buffer, Buffer *record, int first) {
  enum { VALUES, RECORD, COUNT, FIRST };
  const Slot slots[] = {
      [VALUES] = {"values", SLOT_READ, buffer->type == TYPE_BOOL ? TYPE_BYTE : buffer->type, .quads = true},
      [RECORD] = {"record", SLOT_WRITE, TYPE_UINT},
      [COUNT] = {"count", .glsl_type = "int"},
      [FIRST] = {"first", .glsl_type = "int"},
  };
  Program *program = recipe_program(&(Recipe){.label = "gpu.matmul",
                                              .files = {"shaders/bounds.glsl"},
                                              .group_size = GROUP_SIZE,
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots),
                                              .defines = {{"QUADS_EACH", QUADS_EACH}}});
  if (!program) return false;
  program_bind(program, RECORD, record);
  program_set_int(program, FIRST, first);
  for (int64_t done = 0, window = window_elements(buffer->type->bytes); done < buffer->size; done += window) {
    int64_t count = MIN(window, buffer->size - done);
    program_bind_range(program, VALUES, buffer, done, count);
    program_set_int(program, COUNT, (int32_t)count);
    if (!program_run_groups(program, divide_rounding_up(count, (int64_t)4 * QUADS_EACH * GROUP_SIZE))) return false;
  }
  return true;
}

// A float from 2^24 on may have been rounded down.
static double widened(float size) { return size < 0x1p24 ? size : size * (1 + 0x1p-22); }

bool bounds_measure(Buffer *const buffers[2], Bounds bounds[2]) {
  float sizes[2][2];
  Buffer *record = buffer_create(TYPE_FLOAT, shape_flat(4));
  bool ok = record && buffer_fill(record, &(float){0}) && measure(buffers[0], record, 0) &&
            measure(buffers[1], record, 2) && buffer_read_part(record, 0, 4, sizes);
  for (int i = 0; ok && i < 2; i++) bounds[i] = (Bounds){-widened(sizes[i][0]), widened(sizes[i][1])};
  buffer_release(record);
  return ok;
}
