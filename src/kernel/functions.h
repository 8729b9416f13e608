// Compiles a user's Lua functions into GLSL functions for a library program to call.
#pragma once

#include "kernel/kernel.h"

// Reads the captured values, and translates only if no earlier translation fits. Raises on failure.
// It leaves values on the stack that keep the result alive: leave them in place until the binding returns,
// and push the binding's results above them.
const UserCode *kernel_functions_compile(lua_State *L, const FunctionRequest *requests, int count);

// The type of the sums, for functions that were compiled with a scout.
const ElementType *kernel_functions_sum(const UserCode *code);
