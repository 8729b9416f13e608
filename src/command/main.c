// The gpuhost program: a Lua state with `gpu` in it. The rest is lua/gpuhost/boot.lua.
#include <lauxlib.h>
#include <lualib.h>
#include <malloc.h>
#include <stdio.h>

#include "bind/module.h"
#include "command/openers.h"
#include "values/loader.h"

static int boot(lua_State *L) {
  char **arguments = lua_touserdata(L, 1);
  luaL_openlibs(L);
  luaL_requiref(L, "gpuhost", luaopen_gpuhost, 0);
  // So that a test runner that empties package.loaded does not go on to find an installed module.
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, luaopen_gpuhost);
  lua_setfield(L, -2, "gpuhost");
  loader_require(L, "gpuhost.native");
  bind_open_interrupt(L);
  bind_open_process(L);
  bind_open_editor(L);
  loader_require(L, "gpuhost.boot");
  lua_newtable(L);
  for (int i = 0; arguments[i]; i++) {
    lua_pushstring(L, arguments[i]);
    lua_rawseti(L, -2, i);
  }
  lua_call(L, 1, 1);
  return 1;
}

int main(int count, char **arguments) {
  (void)count;
  // Big lists come and go with each call. Memory handed back to the system returns a page fault at a time.
  // Huge blocks go back all the same: glibc cannot fit a driver's aligned block into the hole that its like has left.
  mallopt(M_MMAP_THRESHOLD, 300 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);

  lua_State *L = luaL_newstate();
  if (!L) {
    fputs("gpuhost: out of memory\n", stderr);
    return 1;
  }
  lua_pushcfunction(L, boot);
  lua_pushlightuserdata(L, (void *)arguments);
  int status = 1;
  if (lua_pcall(L, 1, 1, 0) == LUA_OK) {
    status = (int)lua_tointeger(L, -1);
  } else {
    fprintf(stderr, "gpuhost: %s\n", lua_tostring(L, -1));
  }
  lua_close(L);
  return status;
}
