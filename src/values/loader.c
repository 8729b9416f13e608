#include "values/loader.h"

#include <string.h>

#include "base/embedded.h"
#include "values/bind.h"

static const char loaded_key, globals_key;

// The module's bytecode, if it is embedded.
static const EmbeddedFile *find(lua_State *L, const char *module) {
  const EmbeddedFile *file = embedded_file(lua_pushfstring(L, "lua/%s.luac", luaL_gsub(L, module, ".", "/")));
  lua_pop(L, 2);
  return file;
}

void loader_require(lua_State *L, const char *module) {
  bind_reserve(L, 5);
  int loaded = lua_gettop(L) + 1;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &loaded_key);
  if (lua_getfield(L, loaded, module) == LUA_TNIL) {
    const EmbeddedFile *file = find(L, module);
    if (!file) bind_error(L, "there is no embedded module '%s'", module);
    if (luaL_loadbufferx(L, file->text, (size_t)(file->end - file->text), module, "b") != LUA_OK) lua_error(L);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &globals_key);
    lua_setupvalue(L, -2, 1);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    lua_setfield(L, loaded, module);
  }
  lua_replace(L, loaded);
  lua_settop(L, loaded);
}

static int private_require(lua_State *L) {
  loader_require(L, luaL_checkstring(L, 1));
  return 1;
}

// Lets tests reach the embedded modules through the ordinary `require`.
static int search(lua_State *L) {
  const char *module = luaL_checkstring(L, 1);
  if (strcmp(module, "gpuhost.native") != 0 && !find(L, module)) return 0;
  lua_pushcfunction(L, private_require);
  return 1;
}

static int finish_lazy(lua_State *L, int status, lua_KContext context) {
  (void)status, (void)context;
  return lua_gettop(L);
}

static int call_lazy(lua_State *L) {
  loader_require(L, lua_tostring(L, lua_upvalueindex(1)));
  lua_getfield(L, -1, lua_tostring(L, lua_upvalueindex(2)));
  lua_insert(L, 1);
  lua_pop(L, 1);
  lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, finish_lazy);
  return finish_lazy(L, LUA_OK, 0);
}

void loader_set_lazy(lua_State *L, const char *name, const char *module) {
  lua_pushstring(L, module);
  lua_pushstring(L, name);
  lua_pushcclosure(L, call_lazy, 2);
  lua_setfield(L, -2, name);
}

// native.raise(message): an error at the user's line.
static int native_raise(lua_State *L) { bind_error(L, "%s", luaL_checkstring(L, 1)); }

// native.where(): the user's line, as "script.lua:12".
static int native_where(lua_State *L) {
  lua_pushstring(L, bind_where(L).text);
  return 1;
}

// native.checkOptions(options, names)
static int native_check_options(lua_State *L) {
  const char *names[32] = {0};
  bind_reserve(L, 32);
  lua_settop(L, 2);
  for (int i = 0; i < 31 && lua_geti(L, 2, i + 1) == LUA_TSTRING; i++) names[i] = lua_tostring(L, -1);
  options_check(L, 1, names);
  return 0;
}

// native.embedded(path): a file's text, or nil. With no path: the list of all paths.
static int native_embedded(lua_State *L) {
  if (!lua_isnoneornil(L, 1)) {
    lua_pushstring(L, embedded_text(luaL_checkstring(L, 1)));
    return 1;
  }
  lua_newtable(L);
  for (int i = 0; embedded_files[i].path; i++) {
    lua_pushstring(L, embedded_files[i].path);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static void copy_globals(lua_State *L) {
  lua_newtable(L);
  lua_pushglobaltable(L);
  for (lua_pushnil(L); lua_next(L, -2);) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, -5);
  }
  lua_pop(L, 1);
  lua_pushcfunction(L, private_require);
  lua_setfield(L, -2, "require");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &globals_key);
}

void loader_open(lua_State *L) {
  static const luaL_Reg native[] = {{"raise", native_raise},
                                    {"where", native_where},
                                    {"checkOptions", native_check_options},
                                    {"embedded", native_embedded},
                                    {NULL, NULL}};
  int top = lua_gettop(L);
  lua_newtable(L);
  lua_pushvalue(L, top);
  lua_setfield(L, -2, "gpuhost");
  luaL_newlib(L, native);
  lua_setfield(L, -2, "gpuhost.native");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &loaded_key);
  copy_globals(L);
  lua_getglobal(L, "package");
  lua_getfield(L, -1, "searchers");
  // It goes before the searchers of files, one of which would look for these names inside gpuhost.so.
  for (lua_Integer i = (lua_Integer)lua_rawlen(L, -1); i >= 2; i--) {
    lua_rawgeti(L, -1, i);
    lua_rawseti(L, -2, i + 1);
  }
  lua_pushcfunction(L, search);
  lua_rawseti(L, -2, 2);
  lua_settop(L, top);
}
