#include "values/seed.h"

static struct {
  int64_t first, second; // as math.randomseed took them
  uint64_t taken;
} streams;

int64_t bind_choose_seed(lua_State *L, int options, bool take) {
  if (!option_push(L, options, "seed"))
    return random_stream_seed(streams.first, streams.second, take ? streams.taken++ : streams.taken);
  int is_whole = 0;
  bool is_number = lua_type(L, -1) == LUA_TNUMBER;
  lua_Integer seed = is_number ? lua_tointegerx(L, -1, &is_whole) : 0;
  if (!is_whole)
    bind_error(L, "seed must be a whole number, got %s",
               is_number ? luaL_tolstring(L, -1, NULL) : bind_type_name(L, -1));
  lua_pop(L, 1);
  return seed;
}

RandomKey bind_random_key(lua_State *L, int options) { return random_key(bind_choose_seed(L, options, true)); }

void bind_restart_seeds(int64_t first, int64_t second) {
  streams.first = first;
  streams.second = second;
  streams.taken = 0;
}
