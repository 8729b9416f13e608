#include "ops/rearrange.h"

#include "ops/recipe.h"

bool rearrange_buffer(Buffer *result, Shape shape, Buffer *source, const int64_t strides[SHAPE_MAX_RANK],
                      const char *label) {
  enum { RESULT, SOURCE, AXES };
  if (result->size == 0) return true;
  const Slot slots[] = {
      [RESULT] = {"result", SLOT_CELL_OUT, raw_type(source->type)},
      [SOURCE] = {"source", SLOT_READ, raw_type(source->type)},
      // llvmpipe is slow to read an array of uniforms.
      [AXES] = {"axis_0", .glsl_type = "ivec4"},
      {"axis_1", .glsl_type = "ivec4"},
      {"axis_2", .glsl_type = "ivec4"},
      {"axis_3", .glsl_type = "ivec4"},
      {"axis_4", .glsl_type = "ivec4"},
      {"axis_5", .glsl_type = "ivec4"},
  };
  _Static_assert(COUNT_OF(slots) == AXES + SHAPE_MAX_RANK, "a slot for each axis");
  Program *program = recipe_program(&(Recipe){.label = label,
                                              .files = {"shaders/rearrange.glsl"},
                                              .by_cells = true,
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots),
                                              .defines = {{"RANK", shape.rank}}});
  if (!program) return false;
  for (int d = 0; d < shape.rank; d++) {
    Divisor by = divisor_of((int32_t)shape.extent[d]);
    program_set(program, AXES + d,
                (uint32_t[]){(uint32_t)shape.extent[d], (uint32_t)strides[d], by.multiplier, by.shift});
  }
  program_bind(program, RESULT, result);
  program_bind(program, SOURCE, source);
  return program_run_cells(program, result->size);
}
