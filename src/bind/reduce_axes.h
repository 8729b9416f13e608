// Reductions whose results stay on the device: those along axes, and whole ones with `out`.
#pragma once

#include "kernel/kernel.h"

// Reads `axis` into the call.
void kernel_read_axes(lua_State *L, KernelCall *call);
bool kernel_reduces_on_device(lua_State *L, const KernelCall *call);
// The call is prepared. `zero` is the stack index of gpu.reduce's, or 0. Pushes the results.
int kernel_reduce_on_device(lua_State *L, const KernelCall *call, int zero);
