// Chooses how each slot's data reaches the shader.
#pragma once

#include "device/linked.h"

bool slots_route(Program *program);
// The most bytes of a buffer that the binding can reach.
int64_t binding_reach(const Binding *binding);
int64_t slot_page_bytes(const Slot *slot);
