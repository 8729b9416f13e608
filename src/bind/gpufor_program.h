// KERNEL and GRAPHIC tables, from Lua.
#pragma once

#include "gpufor/chain.h"
#include "values/bind.h"

// Adds the program table at `index`. `type` is "KERNEL", "GRAPHIC", or NULL if the table must say.
void bind_add_program(lua_State *L, int index, Chain *chain, const char *type);
// Describes the string at `index`, finding its line in the script if it can. It leaves values on the stack.
Passage bind_check_passage(lua_State *L, int index, const char *role);
// Prints the GLSL of each step that asked for it and has not been shown yet.
void bind_view_sources(lua_State *L, Chain *chain);
