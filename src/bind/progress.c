// For lua/gpuhost/progress.lua.
#include "base/progress.h"
#include "bind/openers.h"
#include "values/bind.h"
#include "values/loader.h"

// native.drawProgress(label, done, total, seconds)
static int native_draw(lua_State *L) {
  progress_draw(luaL_checkstring(L, 1), luaL_checkinteger(L, 2), luaL_checkinteger(L, 3), luaL_checknumber(L, 4));
  return 0;
}

static int native_erase(lua_State *L) {
  (void)L;
  progress_erase();
  return 0;
}

void bind_open_progress(lua_State *L) {
  loader_require(L, "gpuhost.native");
  luaL_setfuncs(L, (const luaL_Reg[]){{"drawProgress", native_draw}, {"eraseProgress", native_erase}, {0}}, 0);
  lua_pop(L, 1);
}
