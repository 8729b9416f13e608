// The options that all calls of Lua kernels share.
#pragma once

#include "kernel/kernel.h"

// Reads `precision` and `depth`, and shows the GLSL if `viewSource` asks.
void kernel_read_precision(lua_State *L, KernelCall *call);
// Reads `precision` alone.
void kernel_read_real(lua_State *L, KernelCall *call);
void kernel_view_source(lua_State *L, const KernelCall *call, const Program *program);
// Pushes each item of an option that is one value or a list of them. Returns how many.
int kernel_push_items(lua_State *L, int options, const char *name);
