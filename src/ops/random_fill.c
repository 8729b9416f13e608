#include "ops/random_fill.h"

#include "ops/recipe.h"

bool random_fill(Buffer *buffer, RandomKey key) {
  enum { DRAWN, KEY };
  static const Slot slots[] = {[DRAWN] = {"drawn", SLOT_CELL_OUT, TYPE_FLOAT}, [KEY] = {"key", .glsl_type = "uvec2"}};
  Program *program = recipe_program(&(Recipe){.label = "gpu.random",
                                              .files = {"shaders/random.glsl", "shaders/random_fill.glsl"},
                                              .by_cells = true,
                                              .cell_width = 4,
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots)});
  if (!program) return false;
  program_bind(program, DRAWN, buffer);
  program_set(program, KEY, key.words);
  return program_run_cells(program, buffer->size);
}
