// Loads the embedded Lua modules, "gpuhost.boot" from lua/gpuhost/boot.lua and so on. They have their own copy of
// the globals and their own `require`, so a script that reuses a name such as `type` does not disturb them.
#pragma once

#include <lua.h>

// Takes the `gpu` table from the top of the stack, as the module "gpuhost", and leaves it there.
void loader_open(lua_State *L);
// Pushes a module. "gpuhost.native" is a plain table, for C functions that only the embedded Lua calls.
void loader_require(lua_State *L, const char *module);
// Sets a field of the table on top of the stack to a function that loads `module` at first use and calls its `name`.
void loader_set_lazy(lua_State *L, const char *name, const char *module);
