// The methods of a chain.
#pragma once

#include "gpufor/chain.h"
#include "values/bind.h"

// Pushes a chain, which the userdata owns. `canvas` is a stack index, or 0.
Chain *bind_push_chain(lua_State *L, int canvas);
// Pushes one that is freed when the binding returns.
Chain *bind_push_temporary_chain(lua_State *L);
