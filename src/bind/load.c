// A function from load(text, name) does not keep its text, and a kernel needs it. native.loadedTexts holds the latest.
#include <string.h>

#include "bind/openers.h"
#include "values/bind.h"
#include "values/loader.h"

enum { KEPT_TEXTS = 1024, KEPT_BYTES = 16 << 20 };

static void remember(lua_State *L, size_t length) {
  static size_t bytes;
  static int next;
  int texts = lua_upvalueindex(2);
  if (next == KEPT_TEXTS || bytes > KEPT_BYTES) {
    next = 0;
    bytes = 0;
  }
  bytes += length;
  lua_createtable(L, 0, 2);
  lua_pushvalue(L, 1);
  lua_setfield(L, -2, "text");
  lua_pushvalue(L, 2);
  lua_setfield(L, -2, "name");
  lua_rawseti(L, texts, ++next);
}

// Runs Lua's own `load` in this frame, so that its errors read as before.
static int load(lua_State *L) {
  bool is_named_text = lua_type(L, 1) == LUA_TSTRING && lua_type(L, 2) == LUA_TSTRING;
  if (is_named_text && strstr(lua_tostring(L, 1), "function")) remember(L, lua_rawlen(L, 1));
  return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

void bind_open_load(lua_State *L) {
  int top = lua_gettop(L);
  loader_require(L, "gpuhost.native");
  lua_pushglobaltable(L);
  lua_pushliteral(L, "load");
  lua_rawget(L, -2);
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, top + 1, "loadedTexts");
  if (lua_iscfunction(L, -2) && !lua_getupvalue(L, -2, 1)) {
    lua_pushcclosure(L, load, 2);
    lua_setfield(L, top + 2, "load");
  }
  lua_settop(L, top);
}
