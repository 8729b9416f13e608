// Keeps translations, and asks the compiler for a new one when none fits a call.
#pragma once

#include "kernel/kernel.h"

// Finds or makes the kernel that fits this call, and leaves it and its inputs on the stack.
// `captured` has room for KERNEL_MAX_INPUTS.
void kernel_select(lua_State *L, KernelCall *call, Captured *captured);
// Forgets the translations that have not been used since the call before.
void kernels_age(lua_State *L);
