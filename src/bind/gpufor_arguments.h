// Argument maps, from Lua.
#pragma once

#include "gpufor/chain.h"
#include "values/bind.h"

// Declares and sets every entry of the map at `index`.
void bind_read_arguments(lua_State *L, int index, Chain *chain);
// Carries what has changed from each buffer of doubles to its copy in floats, or back. Call it before and after a run.
void bind_match_doubles(lua_State *L, Arguments arguments);
void bind_set_argument(lua_State *L, Argument *argument, int value);
