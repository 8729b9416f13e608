#include "device/route.h"

#include <sys/param.h>

#include "device/cells.h"
#include "device/info.h"
#include "device/linked.h"

// A texel holds up to 16 bytes: a whole load, a matrix's column, or for 64-bit numbers an equal part of a load.
static void choose_texels(Binding *binding) {
  static const GLenum floats[] = {GL_R32F, GL_RG32F, GL_RGB32F, GL_RGBA32F},
                      ints[] = {GL_R32I, GL_RG32I, GL_RGB32I, GL_RGBA32I},
                      uints[] = {GL_R32UI, GL_RG32UI, GL_RGB32UI, GL_RGBA32UI};
  int bytes = slot_load_bytes(&binding->carrier);
  binding->texel_bytes = bytes <= 16 ? bytes : bytes % 16 == 0 ? 16 : bytes % 8 == 0 ? 8 : 12;
  // llvmpipe fetches four words and picks one sooner than it gathers single ones.
  if (bytes == 4 && device_tuning()->reads_textures) binding->texel_bytes = 16;
  Scalar scalar = binding->carrier.type->scalar;
  const GLenum *formats = scalar == SCALAR_FLOAT ? floats : scalar == SCALAR_INT ? ints : uints;
  binding->texture_format = bytes == 1 ? GL_R8UI : formats[binding->texel_bytes / 4 - 1];
}

static Route preferred_route(const Binding *binding) {
  const Slot *slot = &binding->slot;
  bool needs_block = slot_is_written(slot) || slot->as_block || binding->form.pages;
  return needs_block || !device_tuning()->reads_textures ? ROUTE_BLOCK : ROUTE_TEXTURE;
}

// Slots that only a block will do for choose first.
static bool has_no_choice(const Binding *binding) { return slot_is_written(&binding->slot) || binding->form.pages; }

bool slots_route(Program *program) {
  const DeviceInfo *device = device_info();
  bool draws = program->kind == PROGRAM_DRAW;
  int limit[] = {[ROUTE_BLOCK] = draws ? MIN(device->vertex_blocks, device->fragment_blocks) : device->compute_blocks,
                 [ROUTE_TEXTURE] = device->texture_units,
                 [ROUTE_ATTRIBUTE] = device->vertex_attributes};
  int used[] = {[ROUTE_BLOCK] = program->fault_unit + 1, [ROUTE_TEXTURE] = 0, [ROUTE_ATTRIBUTE] = 0};
  if (used[ROUTE_BLOCK] > limit[ROUTE_BLOCK]) {
    return fail("%s: the program needs storage in the vertex stage to check its subscripts and loops, and %s has none",
                program->label, device->renderer);
  }
  bool has_pages = false;
  for (int first = 1; first >= 0; first--) {
    for (Binding *binding = program->bindings; binding < program->bindings + program->slot_count; binding++) {
      Slot *slot = &binding->slot;
      if (!binding_has_buffer(binding) || has_no_choice(binding) != first) continue;
      binding->carrier = slot_is_cell(slot) && !draws ? cell_carrier(program, slot) : *slot;
      binding->is_aliased = slot->kind == SLOT_CELL_IN && cells_may_load_late(program);
      Route route = preferred_route(binding);
      if (!first && used[route] == limit[route]) route = route == ROUTE_BLOCK ? ROUTE_TEXTURE : ROUTE_BLOCK;
      if (draws && slot_is_cell(slot)) route = ROUTE_ATTRIBUTE;
      has_pages |= binding->form.pages > 1;
      binding->route = route;
      binding->unit = used[route];
      used[route] += MAX(binding->form.pages, 1);
      if (used[route] > limit[route] && has_pages) {
        return fail("%s: the buffers are too large together: this device lets one program subscript %d storage blocks "
                    "of %d MiB",
                    program->label, limit[ROUTE_BLOCK] - 1, (int)(device->block_reach_bytes >> 20));
      }
      if (used[route] > limit[route]) {
        return fail("%s: the program uses too many buffers: this device lets one program write %d and read %d more",
                    program->label, limit[ROUTE_BLOCK] - 1,
                    limit[route == ROUTE_ATTRIBUTE ? ROUTE_ATTRIBUTE : ROUTE_TEXTURE]);
      }
      choose_texels(binding);
    }
  }
  return !program->arena.failed;
}

int64_t binding_reach(const Binding *binding) {
  const DeviceInfo *device = device_info();
  if (binding->form.pages > 1) return binding->form.pages * slot_page_bytes(&binding->carrier);
  // A whole shader's blocks have no type, and keep to the stated limit.
  int64_t bytes = binding->slot.type ? device->block_reach_bytes : device->storage_block_bytes;
  return binding->route == ROUTE_TEXTURE ? MIN(bytes, (int64_t)device->buffer_texels * binding->texel_bytes) : bytes;
}

int64_t slot_page_bytes(const Slot *slot) {
  int64_t grain = (int64_t)device_info()->range_alignment * slot_load_bytes(slot);
  return MAX(device_info()->block_reach_bytes / grain, 1) * grain;
}
