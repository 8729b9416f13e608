#include "ops/transpose.h"

#include <sys/param.h>

#include "ops/recipe.h"
#include "ops/tuning.h"

// As in shaders/transpose.glsl.
typedef enum { BY_LINES, BY_QUADS, BY_CACHED_TILES, BY_SHARED_TILES } Method;

static const struct {
  int tile, group_size;
} tilings[] = {
    [BY_LINES] = {1, 128}, [BY_QUADS] = {64, 256}, [BY_CACHED_TILES] = {16, 16}, [BY_SHARED_TILES] = {32, 128}};

enum { THIN_SIDE = 16 };

static Method choose_method(const ElementType *type, int64_t short_side, bool in_fours) {
  if (short_side <= THIN_SIDE) return BY_LINES;
  bool on_gpu = library_tuning()->team > 1;
  // Single bytes are stored by atomics, which a GPU does well to avoid too.
  if (type->glsl_quad && in_fours && (!on_gpu || type->bytes == 1)) return BY_QUADS;
  // A wide element is a whole transfer by itself, and a tile of them would not fit in shared memory.
  return on_gpu && type->bytes <= 16 ? BY_SHARED_TILES : BY_CACHED_TILES;
}

// A matrix past the device's reach goes in parts. How many of its `count` lines of `length` does a part take?
static int64_t lines_within_reach(const Buffer *matrix, int64_t count, int64_t length) {
  int64_t window = window_elements(matrix->type->bytes), lines = window / 2 / length;
  if (matrix->size <= window) return count;
  return lines < 4 ? MAX(lines, 1) : lines / 4 * 4;
}

bool transpose_buffer(Buffer *result, Buffer *source) {
  enum { SOURCE, RESULT, EXTENT, STRIDES, LEADS, BY_ACROSS };
  int64_t rows = source->shape.extent[0], columns = source->shape.extent[1];
  if (rows <= 1 || columns <= 1) return buffer_copy(result, 0, source, 0, source->size);
  const ElementType *type = raw_type(source->type);
  int64_t part_rows = lines_within_reach(source, rows, columns),
          part_columns = lines_within_reach(source, columns, rows);
  Method method = choose_method(type, MIN(part_rows, part_columns), rows % 4 == 0 && columns % 4 == 0);
  const Slot slots[] = {
      [SOURCE] = {"source", SLOT_READ, type, .quads = method == BY_QUADS},
      [RESULT] = {"result", SLOT_WRITE, type, .quads = method == BY_QUADS},
      [EXTENT] = {"extent", .glsl_type = "ivec2"},
      [STRIDES] = {"strides", .glsl_type = "ivec2"},
      [LEADS] = {"leads", .glsl_type = "ivec2"},
      [BY_ACROSS] = {"by_across", .glsl_type = "uvec2"},
  };
  int tile = tilings[method].tile, group_size = tilings[method].group_size;
  Program *program = recipe_program(&(Recipe){.label = "gpu.transpose",
                                              .group_size = group_size,
                                              .files = {"shaders/transpose.glsl"},
                                              .needs_work_groups = method == BY_SHARED_TILES,
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots),
                                              .defines = {{"METHOD", method}, {"TILE", tile}}});
  if (!program) return false;
  program_set(program, STRIDES, (int32_t[]){(int32_t)columns, (int32_t)rows});
  for (int64_t row = 0; row < rows; row += part_rows) {
    for (int64_t column = 0; column < columns; column += part_columns) {
      int64_t height = MIN(part_rows, rows - row), width = MIN(part_columns, columns - column);
      int32_t leads[] = {window_bind(program, SOURCE, source, row * columns + column, (height - 1) * columns + width),
                         window_bind(program, RESULT, result, column * rows + row, (width - 1) * rows + height)};
      int64_t across = divide_rounding_up(width, tile);
      program_set(program, LEADS, leads);
      program_set(program, EXTENT, (int32_t[]){(int32_t)width, (int32_t)height});
      program_set_divisor(program, BY_ACROSS, (int32_t)across);
      int64_t groups = method == BY_LINES ? divide_rounding_up(MAX(width, height), group_size)
                                          : across * divide_rounding_up(height, tile);
      if (!program_run_groups(program, groups)) return false;
    }
  }
  return true;
}
