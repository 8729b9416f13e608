#include "device/linked.h"

#include <string.h>

#include "device/info.h"

UpdateMethod update_method(const Slot *slot, Route route) {
  const DeviceInfo *device = device_info();
  unsigned all = slot->updates | slot->fetches;
  bool only_adds = all == 1U << UPDATE_ADD;
  if (!all) return METHOD_NONE;
  if (route == ROUTE_PRIVATE) return METHOD_PLAIN;
  if (slot->type->bytes == 1) return route == ROUTE_BLOCK ? METHOD_SWAP : METHOD_NATIVE;
  if (slot->type->component->bytes == 4) {
    return slot->type->whole || (only_adds && device->float_atomics) ? METHOD_NATIVE : METHOD_SWAP;
  }
  if (route == ROUTE_BLOCK && device->int64_atomics) {
    return slot->type->whole || (only_adds && device->double_atomics) ? METHOD_NATIVE : METHOD_SWAP;
  }
  unsigned by_halves = 1U << UPDATE_ADD | 1U << UPDATE_AND | 1U << UPDATE_OR | 1U << UPDATE_XOR;
  return slot->type->whole && !slot->fetches && !(all & ~by_halves) ? METHOD_HALVES : METHOD_RELAY;
}

Binding *program_add_slot(Program *program, Slot slot, Route route) {
  Binding *binding = &program->bindings[program->slot_count++];
  binding->slot = binding->carrier = slot;
  binding->route = route;
  binding->method = update_method(&slot, route);
  program->retries |= binding_retries(binding);
  return binding;
}

Binding *program_add_int(Program *program, const char *owner, const char *purpose) {
  Slot slot = {.name = arena_printf(&program->arena, "%s_%s", owner, purpose), .glsl_type = "int"};
  return program_add_slot(program, slot, ROUTE_UNIFORM);
}

void binding_set_int(Program *program, const Binding *binding, int64_t value) {
  memcpy(program->values + binding->value_offset, &(int32_t){(int32_t)value}, sizeof(int32_t));
}
