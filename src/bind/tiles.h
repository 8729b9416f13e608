// gpu.matmul's tiles as Lua tables, for its tuner.
#pragma once

#include "ops/matmul_tile.h"
#include "values/bind.h"

Tile bind_check_tile(lua_State *L, int index);
// Applies the tuner's saved winners, once.
void bind_load_tuned_tiles(lua_State *L);
