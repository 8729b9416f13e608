// Finds a kernel's captured values, and tells whether they are of the kinds that it was compiled for.
#pragma once

#include "kernel/kernel.h"

uint64_t kernel_signature(lua_State *L, int index, Captured *captured);
// Pushes the kernel's inputs. False if one is not of the kind that it was compiled for; `learn` records the kinds.
bool kernel_capture(lua_State *L, KernelCall *call, bool learn);
// For the compiler: describe(value) and describe_list(table).
int kernel_describe(lua_State *L);
int kernel_describe_list(lua_State *L);
// rowPart(row, key): its buffer for the key 0, and else that one of its subscripts, if it has so many.
int kernel_row_part(lua_State *L);
