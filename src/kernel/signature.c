#include "kernel/signature.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <string.h>

#include "base/hash.h"

// lua_dump writes a few bytes at a time, and they hash much faster together.
typedef struct {
  uint64_t hash;
  size_t length;
  char bytes[512];
} Digest;

static int digest_piece(lua_State *L, const void *piece, size_t length, void *data) {
  (void)L;
  Digest *digest = data;
  if (length > sizeof digest->bytes - digest->length) {
    digest->hash = hash_bytes(hash_bytes(digest->hash, digest->bytes, digest->length), piece, length);
    digest->length = 0;
  } else {
    memcpy(digest->bytes + digest->length, piece, length);
    digest->length += length;
  }
  return 0;
}

static uint64_t bytecode_signature(lua_State *L, int index) {
  uint64_t hash = LUA_TFUNCTION;
  lua_Debug info;
  lua_pushvalue(L, index);
  Digest digest;
  digest.hash = hash, digest.length = 0;
  lua_dump(L, digest_piece, &digest, true);
  hash = hash_bytes(digest.hash, digest.bytes, digest.length);
  lua_getinfo(L, ">S", &info);
  const char *name;
  for (int upvalue = 1; (name = lua_getupvalue(L, index, upvalue)); upvalue++) {
    hash = hash_bytes(hash, name, strlen(name));
    lua_pop(L, 1);
  }
  return hash_bytes(hash, info.short_src, strlen(info.short_src));
}

// What all closures of one function share, by the layout that every release of Lua 5.4 has.
static const void *prototype_of(lua_State *L, int index) {
  const struct {
    void *next;
    uint8_t type, marked, upvalue_count;
    void *gray_link;
    const void *prototype;
  } *closure = lua_topointer(L, index);
  return closure->prototype;
}

static void prove_layout(lua_State *L) {
  const char *text = "local function new(x) return function() return x end end return new(1), new(2), new";
  if (luaL_loadstring(L, text) != LUA_OK) lua_error(L);
  lua_call(L, 0, 3);
  bool holds = prototype_of(L, -3) == prototype_of(L, -2) && prototype_of(L, -2) != prototype_of(L, -1);
  if (!holds) luaL_error(L, "gpuhost cannot work with this Lua: its functions are not laid out as in Lua 5.4");
  lua_pop(L, 3);
}

// A weak table holds a closure at 2 * place + 1 and its signature after it. While that closure lives, so does its
// prototype, and no other can have its address.
enum { RECENT_PLACES = 256 };
static const char recent;

static void push_recent(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &recent) == LUA_TTABLE) return;
  lua_pop(L, 1);
  prove_layout(L);
  lua_createtable(L, 2 * RECENT_PLACES, 0);
  lua_createtable(L, 0, 1);
  lua_pushliteral(L, "v");
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &recent);
}

uint64_t function_signature(lua_State *L, int index) {
  if (lua_iscfunction(L, index)) return hash_mix(LUA_TFUNCTION, (uintptr_t)lua_topointer(L, index));
  const void *prototype = prototype_of(L, index);
  lua_Integer place = 2 * (lua_Integer)(hash_mix(0, (uintptr_t)prototype) >> 32 & (RECENT_PLACES - 1)) + 1;
  int table = lua_gettop(L) + 1;
  push_recent(L);
  if (lua_rawgeti(L, table, place) != LUA_TFUNCTION || prototype_of(L, -1) != prototype) {
    lua_pushinteger(L, (lua_Integer)bytecode_signature(L, index));
    lua_rawseti(L, table, place + 1);
    lua_pushvalue(L, index);
    lua_rawseti(L, table, place);
  }
  lua_rawgeti(L, table, place + 1);
  uint64_t signature = (uint64_t)lua_tointeger(L, -1);
  lua_settop(L, table - 1);
  return signature;
}
