// Where a call's random draws come from.
#pragma once

#include "base/random.h"
#include "values/bind.h"

// The key for the `seed` in the options at `options` (a table, nil or none). With no seed it takes the next default
// stream, so call it only for a program that draws. Raises if the seed is not a whole number.
RandomKey bind_random_key(lua_State *L, int options);

// The seed behind that key. Without `take`, the default stream stays for the next call.
int64_t bind_choose_seed(lua_State *L, int options, bool take);
// Starts the default streams afresh.
void bind_restart_seeds(int64_t first, int64_t second);
