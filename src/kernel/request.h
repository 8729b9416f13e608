// What the compiler is told of a call and of the device.
#pragma once

#include "kernel/kernel.h"

// Pushes a Request, as lua/gpuhost/compiler/translate.lua describes it.
void kernel_push_request(lua_State *L, const KernelCall *call);
