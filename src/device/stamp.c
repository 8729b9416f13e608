#include "device/stamp.h"

#include <sys/param.h>

#include "base/memory.h"
#include "device/dispatch.h"
#include "device/fault.h"
#include "device/info.h"
#include "device/storage.h"

const Slot stamp_slots[] = {{"gh_stamp_box", SLOT_CELL_OUT, TYPE_FLOAT4},
                            {"gh_stamp_color", SLOT_CELL_OUT, TYPE_FLOAT4}};

// As shaders/stamp.glsl writes it.
typedef struct {
  uint16_t left, bottom, right, top; // the last two are just outside
  uint32_t nearness, unused;
} StampBox;

// Scattered points miss the cache, so their cells are asked for this many points early.
enum { LOOK_AHEAD = 16 };

static bool needs_only_alpha(BlendFactor factor) {
  return factor <= FACTOR_ONE || factor == FACTOR_SRC_ALPHA || factor == FACTOR_ONE_MINUS_SRC_ALPHA;
}

bool stamps_suit(Blend blend, const ElementType *output) {
  return device_tuning()->stamps_points && output->scalar == SCALAR_FLOAT &&
         (!blend.enabled ||
          (blend.equation == BLEND_ADD && needs_only_alpha(blend.source) && needs_only_alpha(blend.destination)));
}

// A factor of zero drops even a NaN, as a driver's does.
static inline float weigh(BlendFactor factor, float value, float alpha) {
  return factor == FACTOR_ONE    ? value
         : factor == FACTOR_ZERO ? 0
                                 : value * (factor == FACTOR_SRC_ALPHA ? alpha : 1 - alpha);
}

// `nearest` holds each cell's nearness so far, or is NULL for no depth test.
static void blend_all(const Draw *draw, const StampBox *boxes, const float (*colors)[4], float *cells,
                      uint32_t *nearest) {
  const Buffer *output = draw->outputs[0];
  int64_t width = shape_as_grid(output->shape).width, components = output->type->components;
  Blend blend = draw->blend.enabled ? draw->blend : (Blend){.source = FACTOR_ONE, .destination = FACTOR_ZERO};
  for (int64_t i = 0; i < draw->count; i++) {
    StampBox box = boxes[i], coming = boxes[MIN(i + LOOK_AHEAD, draw->count - 1)];
    __builtin_prefetch(cells + MIN(coming.bottom * width + coming.left, output->size) * components, 1);
    const float *color = colors[i];
    for (int64_t y = box.bottom; y < box.top; y++) {
      for (int64_t at = y * width + box.left, end = MIN(y * width + box.right, output->size); at < end; at++) {
        if (nearest && box.nearness < nearest[at]) continue;
        if (nearest) nearest[at] = box.nearness;
        float *cell = cells + at * components;
        for (int c = 0; c < components; c++)
          cell[c] = weigh(blend.source, color[c], color[3]) + weigh(blend.destination, cell[c], color[3]);
      }
    }
  }
}

static bool blend_on_host(const Draw *draw, Buffer *boxes, Buffer *colors) {
  Buffer *output = draw->outputs[0];
  Storage *storages[] = {buffer_storage(boxes, false), buffer_storage(colors, false), buffer_storage(output, true)};
  void *data[COUNT_OF(storages)];
  int mapped = 0;
  while (mapped < COUNT_OF(storages) && storages[mapped] && (data[mapped] = storage_map(storages[mapped]))) mapped++;
  uint32_t *nearest = draw->depth_test ? memory_zeroed((size_t)output->size * sizeof *nearest) : NULL;
  bool ok = mapped == COUNT_OF(storages) && (nearest || !draw->depth_test);
  if (ok) blend_all(draw, data[0], data[1], data[2], nearest);
  free(nearest);
  while (mapped > 0) storage_unmap(storages[--mapped]);
  return ok && faults_pass(&output->taint, boxes->taint);
}

bool stamps_draw(Program *program, const Draw *draw) {
  if (draw->count == 0 || draw->outputs[0]->size == 0) return true;
  Buffer *boxes = buffer_create(TYPE_FLOAT4, shape_flat(draw->count));
  Buffer *colors = boxes ? buffer_create(TYPE_FLOAT4, boxes->shape) : NULL;
  if (colors) {
    program_bind(program, program_slot_count(program) - 2, boxes);
    program_bind(program, program_slot_count(program) - 1, colors);
  }
  bool ok = colors && program_run_cells(program, draw->count) && blend_on_host(draw, boxes, colors);
  device_counters.draws += ok;
  buffer_release(boxes);
  buffer_release(colors);
  return ok;
}
