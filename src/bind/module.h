// The `gpu` table.
#pragma once

#include <lua.h>

__attribute__((visibility("default"))) int luaopen_gpuhost(lua_State *L);
// Lua looks for this in gpuhost.so when a script asks for gpuhost.mpi before gpuhost.
__attribute__((visibility("default"))) int luaopen_gpuhost_mpi(lua_State *L);
