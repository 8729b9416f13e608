// gpu.random, and a math.randomseed that resets the default streams too.
#include <time.h>
#include <unistd.h>

#include "bind/openers.h"
#include "ops/random_fill.h"
#include "values/buffer.h"
#include "values/loader.h"
#include "values/seed.h"

static int random_buffer(lua_State *L) {
  Shape shape = bind_check_shape(L, 1);
  options_check(L, 2, (const char *const[]){"seed", NULL});
  RandomKey key = bind_random_key(L, 2);
  bind_ensure(L, random_fill(bind_push_new_buffer(L, TYPE_FLOAT, shape), key));
  return 1;
}

// Stands in for math.randomseed, its upvalue, which returns the two numbers that it used.
static int reseed(lua_State *L) {
  // Checked here, so that an error names the function and the user's line.
  if (!lua_isnone(L, 1)) luaL_checknumber(L, 1);
  (void)luaL_optinteger(L, 2, 0);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, 2);
  bind_restart_seeds(lua_tointeger(L, 1), lua_tointeger(L, 2));
  return 2;
}

// native.peekSeed(options): the seed that the next kernel with these options will use.
static int native_peek_seed(lua_State *L) {
  lua_pushinteger(L, bind_choose_seed(L, 1, false));
  return 1;
}

// native.draw(seed, cell, draw, ...): what math.random(...) gives in a kernel.
static int native_draw(lua_State *L) {
  uint64_t bits = random_bits(random_key(luaL_checkinteger(L, 1)), (uint64_t)luaL_checkinteger(L, 2),
                              (uint32_t)luaL_checkinteger(L, 3));
  int bounds = lua_gettop(L) - 3;
  if (bounds == 0) {
    lua_pushnumber(L, random_float(bits));
    return 1;
  }
  int low_is_whole = 1, high_is_whole;
  lua_Integer low = bounds == 1 ? 1 : lua_tointegerx(L, 4, &low_is_whole), high = lua_tointegerx(L, -1, &high_is_whole);
  if (bounds > 2 || !low_is_whole || !high_is_whole) bind_error(L, "math.random takes up to two whole numbers");
  if (bounds == 1 && high == 0) {
    lua_pushinteger(L, (lua_Integer)bits);
    return 1;
  }
  if (low > high) bind_error(L, "math.random: the interval from %lld to %lld is empty", low, high);
  uint64_t drawn = (uint64_t)low + random_below(bits, (uint64_t)high - (uint64_t)low + 1);
  lua_pushinteger(L, (lua_Integer)drawn);
  return 1;
}

void bind_open_random(lua_State *L) {
  static const luaL_Reg native[] = {{"peekSeed", native_peek_seed}, {"draw", native_draw}, {NULL, NULL}};
  int top = lua_gettop(L);
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  bind_restart_seeds(now.tv_sec * 1000000000 + now.tv_nsec, getpid());
  lua_pushcfunction(L, random_buffer);
  lua_setfield(L, top, "random");
  loader_require(L, "gpuhost.native");
  luaL_setfuncs(L, native, 0);
  lua_getglobal(L, "math");
  lua_getfield(L, -1, "randomseed");
  lua_pushcclosure(L, reseed, 1);
  lua_setfield(L, -2, "randomseed");
  lua_settop(L, top);
}
