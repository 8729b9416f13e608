// gpu.sum, gpu.min, gpu.max, gpu.dot and gpu.reduce.
#pragma once

#include "kernel/kernel.h"

// Runs the sum, min or max whose arguments are on the stack. Pushes the results.
int kernel_reduce(lua_State *L, KernelCall *call);
