// The scratch memory of METHOD_RELAY: see shaders/updates/relay_records.glsl.
#pragma once

#include "device/linked.h"

void relay_add_slots(Program *program);
// NULL on failure.
Buffer *relay_bind(Program *program, int64_t groups);
void relay_release(Buffer *scratch);
