#include "device/occlusion.h"

#include "base/memory.h"
#include "device/info.h"
#include "device/launch.h"
#include "device/linked.h"
#include "device/program.h"
#include "device/storage.h"

// As shaders/footprint.glsl writes it. A key of 0 means that the point must be drawn.
typedef struct {
  uint32_t key; // a cell, then 6 bits of size
  float depth;
} Footprint;

enum { SIZE_BITS = 6, LEAST_POINTS = 4096 };

typedef struct {
  Footprint footprint;
  int32_t point;
} Holder;

static int64_t cell_count(Grid target) { return (int64_t)(target.width + 1) * (target.height + 1); }

bool occlusion_pays(int64_t points, Grid target) {
  return points >= LEAST_POINTS && points >= cell_count(target) && cell_count(target) < 1 << (32 - SIZE_BITS) &&
         points * (int64_t)sizeof(Footprint) <= device_info()->storage_block_bytes;
}

static bool record_footprints(Program *program, Buffer *footprints, Grid target) {
  Shader *shader = program->shader;
  if (!shader->as_vertices) {
    device_counters.compiles++;
    if (!shader_add_vertex_form(shader, program->label)) return false;
  }
  Storage *storage = buffer_storage(footprints, true);
  barrier_before(&storage->usage, true);
  if (!program_prepare(program, shader->as_vertices, 0, 0)) return false;
  barrier_note(&storage->usage, true);
  storage_bind_block(storage, FOOTPRINT_UNIT, 0, buffer_bytes(footprints));
  glUniform2f(glGetUniformLocation(shader->as_vertices->name, "gh_target"), (float)target.width, (float)target.height);
  draw_invocations(program, footprints->size);
  return true;
}

// Sets shows[i] for each point that no other of the same footprint hides.
static void sift(const Footprint *footprints, int64_t count, bool depth_test, Holder *holders, bool *shows) {
  for (int32_t i = 0; i < count; i++) {
    Footprint footprint = footprints[i];
    Holder *holder = &holders[footprint.key >> SIZE_BITS];
    bool has_rival = footprint.key != 0 && holder->footprint.key == footprint.key;
    shows[i] = !has_rival || !depth_test || footprint.depth <= holder->footprint.depth;
    if (!shows[i]) continue;
    if (has_rival) shows[holder->point] = false;
    if (footprint.key != 0) *holder = (Holder){footprint, i};
  }
}

Buffer *occlusion_sift(Program *program, int64_t *count, bool depth_test, Grid target) {
  // One buffer holds the footprints, and then the indices.
  Buffer *scratch = buffer_create(TYPE_FLOAT2, shape_flat(*count));
  Holder *holders = memory_zeroed((size_t)cell_count(target) * sizeof *holders);
  bool *shows = memory_resize(NULL, (size_t)*count);
  void *data =
      scratch && holders && shows && record_footprints(program, scratch, target) ? storage_map(scratch->storage) : NULL;
  if (data) {
    sift(data, *count, depth_test, holders, shows);
    uint32_t *indices = data;
    int64_t shown = 0;
    for (int32_t i = 0; i < scratch->size; shown += shows[i++]) indices[shown] = (uint32_t)i;
    *count = shown;
    storage_unmap(scratch->storage);
  }
  free(holders);
  free(shows);
  if (data) return scratch;
  buffer_release(scratch);
  return NULL;
}
