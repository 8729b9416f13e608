#include "ops/mesh.h"

#include "ops/convert.h"
#include "ops/recipe.h"

bool mesh_surface_indices(Buffer *indices, int columns) {
  enum { INDEX, COLUMNS, CELLS_ACROSS };
  const Slot slots[] = {[INDEX] = {"index", SLOT_CELL_OUT, TYPE_INT},
                        [COLUMNS] = {"columns", .glsl_type = "int"},
                        [CELLS_ACROSS] = {"cells_across", .glsl_type = "uvec2"}};
  Program *program = recipe_program(&(Recipe){.label = "canvas:mesh",
                                              .files = {"shaders/mesh_surface.glsl"},
                                              .by_cells = true,
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots)});
  if (!program) return false;
  program_bind(program, INDEX, indices);
  program_set_int(program, COLUMNS, columns);
  program_set_divisor(program, CELLS_ACROSS, columns - 1);
  return program_run_cells(program, indices->size);
}

// The sums are whole numbers: their atomics are quick everywhere, and their order does not show.
static bool add_normals(Buffer *sums, Buffer *positions, Buffer *indices, int64_t count, Buffer *cell) {
  enum { SUMS, POSITIONS, INDICES, COUNT, VERTICES };
  const Slot slots[] = {[SUMS] = {"sums", SLOT_WRITE, TYPE_INT, .fetches = 1 << UPDATE_ADD},
                        [POSITIONS] = {"positions", SLOT_READ, positions->type},
                        [INDICES] = {"indices", SLOT_READ, TYPE_INT},
                        [COUNT] = {"count", SLOT_READ, TYPE_INT},
                        [VERTICES] = {"vertices", .glsl_type = "int"}};
  Program *program = recipe_program(&(Recipe){.label = "canvas:mesh",
                                              .files = {"shaders/mesh_normals.glsl"},
                                              .by_cells = true,
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots),
                                              .defines = {{"HAS_COUNT", cell != NULL}}});
  if (!program) return false;
  program_bind(program, SUMS, sums);
  program_bind(program, POSITIONS, positions);
  program_bind(program, INDICES, indices);
  program_bind(program, COUNT, cell ? cell : indices);
  program_set_int(program, VERTICES, (int32_t)positions->size);
  return program_run_cells(program, count / 3);
}

bool mesh_smooth_normals(Buffer *normals, Buffer *positions, Buffer *indices, int64_t count, Buffer *cell) {
  Buffer *sums = buffer_create(TYPE_INT, shape_flat(3 * positions->size));
  bool ok = sums && buffer_fill(sums, &(int32_t){0}) && add_normals(sums, positions, indices, count, cell) &&
            convert_buffer(normals, sums);
  buffer_release(sums);
  return ok;
}
