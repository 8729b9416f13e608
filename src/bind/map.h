// gpu.map, gpu.each and gpu.source.
#pragma once

#include "kernel/kernel.h"

// Runs a map whose `out` buffers, if it has any, are on the stack from `outs`. Pushes the results.
int kernel_run_map(lua_State *L, KernelCall *call, int outs);
