#include "ops/rearrange.h"

#include "ops/recipe.h"

bool rearrange_buffer(Buffer *result, Shape shape, Buffer *source, const int64_t strides[SHAPE_MAX_RANK],
                      const char *label) {
  enum { RESULT, SOURCE, AXES, BY_EXTENTS };
  if (result->size == 0) return true;
  const Slot slots[] = {
      [RESULT] = {"result", SLOT_CELL_OUT, raw_type(source->type)},
      [SOURCE] = {"source", SLOT_READ, raw_type(source->type)},
      [AXES] = {"axes", .glsl_type = "ivec2", .count = SHAPE_MAX_RANK},
      [BY_EXTENTS] = {"by_extents", .glsl_type = "uvec2", .count = SHAPE_MAX_RANK},
  };
  Program *program = recipe_program(&(Recipe){.label = label,
                                              .files = {"shaders/rearrange.glsl"},
                                              .by_cells = true,
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots),
                                              .defines = {{"RANK", shape.rank}}});
  if (!program) return false;
  int32_t axes[SHAPE_MAX_RANK][2] = {{0}};
  Divisor divisors[SHAPE_MAX_RANK] = {{0}};
  for (int d = 0; d < shape.rank; d++) {
    axes[d][0] = (int32_t)shape.extent[d];
    axes[d][1] = (int32_t)strides[d];
    divisors[d] = divisor_of(axes[d][0]);
  }
  program_set(program, AXES, axes);
  program_set(program, BY_EXTENTS, divisors);
  program_bind(program, RESULT, result);
  program_bind(program, SOURCE, source);
  return program_run_cells(program, result->size);
}
