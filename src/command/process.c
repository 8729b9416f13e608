// --watch, --profile and -v, for the embedded Lua.
#include "base/cache.h"
#include "command/openers.h"
#include "device/profile.h"
#include "kernel/cache.h"
#include "kernel/kernel.h"
#include "platform/watch.h"

// native.watch(path): returns the descriptor for native.pump.
static int native_watch(lua_State *L) {
  bind_ensure(L, watch_add(luaL_checkstring(L, 1)));
  lua_pushinteger(L, watch_file());
  return 1;
}

static int native_take_save(lua_State *L) {
  lua_pushboolean(L, watch_take());
  return 1;
}

// native.ageCaches(): lets go of the programs that the script's last run did not use.
static int native_age_caches(lua_State *L) {
  kernels_age(L);
  caches_age();
  return 0;
}

static int native_start_profile(lua_State *L) {
  (void)L;
  profile_enable();
  return 0;
}

// native.profile(): a list of {label, calls, device, compile}.
static int native_profile(lua_State *L) {
  int count = 0;
  const ProfileEntry *entries = profile_entries(&count);
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    lua_createtable(L, 0, 4);
    lua_pushstring(L, entries[i].label);
    lua_setfield(L, -2, "label");
    lua_pushinteger(L, entries[i].calls);
    lua_setfield(L, -2, "calls");
    lua_pushnumber(L, entries[i].device_seconds);
    lua_setfield(L, -2, "device");
    lua_pushnumber(L, entries[i].compile_seconds);
    lua_setfield(L, -2, "compile");
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

void bind_open_process(lua_State *L) {
  static const luaL_Reg native[] = {{"watch", native_watch},          {"takeSave", native_take_save},
                                    {"ageCaches", native_age_caches}, {"startProfile", native_start_profile},
                                    {"profile", native_profile},      {NULL, NULL}};
  luaL_setfuncs(L, native, 0);
  lua_pushliteral(L, "gpuhost " GPUHOST_VERSION " (" LUA_RELEASE ")");
  lua_setfield(L, -2, "version");
}
