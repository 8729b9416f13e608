// The hash by which a call finds the translation of its function.
#pragma once

#include <lua.h>
#include <stdint.h>

// A loop makes a new closure at each turn, so a Lua function is known by its bytecode and where it was written.
uint64_t function_signature(lua_State *L, int index);
