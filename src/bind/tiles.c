#include "bind/tiles.h"

#include <stddef.h>
#include <string.h>

#include "base/folders.h"
#include "base/memory.h"
#include "bind/openers.h"
#include "io/output.h"
#include "values/loader.h"

static const char *const family_names[] = {"light", "double", "heavy", NULL};

static const struct {
  const char *name;
  size_t offset;
} tile_fields[] = {
    {"rows", offsetof(Tile, rows)},
    {"columns", offsetof(Tile, columns)},
    {"depth", offsetof(Tile, depth)},
    {"lanesDown", offsetof(Tile, lanes_down)},
    {"lanesAcross", offsetof(Tile, lanes_across)},
    {"warpsDown", offsetof(Tile, warps_down)},
    {"warpsAcross", offsetof(Tile, warps_across)},
    {"stages", offsetof(Tile, stages)},
    {"panels", offsetof(Tile, panels)},
};

Tile bind_check_tile(lua_State *L, int index) {
  Tile tile;
  luaL_checktype(L, index, LUA_TTABLE);
  for (int i = 0; i < COUNT_OF(tile_fields); i++) {
    int64_t value = option_count(L, index, tile_fields[i].name, 0);
    *(int *)((char *)&tile + tile_fields[i].offset) = value < INT32_MAX ? (int)value : INT32_MAX;
  }
  return tile;
}

static void push_tile(lua_State *L, const Tile *tile) {
  lua_newtable(L);
  for (int i = 0; i < COUNT_OF(tile_fields); i++) {
    lua_pushinteger(L, *(const int *)((const char *)tile + tile_fields[i].offset));
    lua_setfield(L, -2, tile_fields[i].name);
  }
}

void bind_load_tuned_tiles(lua_State *L) {
  static bool loaded;
  if (loaded) return;
  loaded = true;
  loader_require(L, "gpuhost.tuned");
  lua_getfield(L, -1, "apply");
  lua_call(L, 0, 0);
  lua_pop(L, 1);
}

static TileFamily check_family(lua_State *L) {
  bind_ensure(L, device_open());
  return (TileFamily)bind_check_choice(L, 1, "tile family", family_names);
}

// native.shippedTiles(family [, kind]): a list, the one for large products first.
static int native_shipped_tiles(lua_State *L) {
  TileFamily family = check_family(L);
  DeviceKind kind =
      lua_isnoneornil(L, 2) ? device_info()->kind : (DeviceKind)bind_check_choice(L, 2, "kind", device_kind_names);
  lua_newtable(L);
  for (int i = 0; tile_shipped(kind, family, i); i++) {
    push_tile(L, tile_shipped(kind, family, i));
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

// native.setTunedTile(family, tile): nil restores the shipped one. Raises if the device cannot run it.
static int native_set_tuned_tile(lua_State *L) {
  TileFamily family = check_family(L);
  Tile tile = lua_isnoneornil(L, 2) ? (Tile){0} : bind_check_tile(L, 2);
  bind_load_tuned_tiles(L);
  bind_ensure(L, tile_set_tuned(family, lua_isnoneornil(L, 2) ? NULL : &tile));
  return 0;
}

// native.saveWithFolders(path, text)
static int native_save_with_folders(lua_State *L) {
  const char *name = bind_check_string(L, 1, "a path"), *text = bind_check_string(L, 2, "the text");
  make_folders_for(name);
  Output output;
  bind_ensure(L, output_open(&output, name));
  output_write(&output, text, strlen(text));
  bind_ensure(L, output_close(&output, true));
  return 0;
}

void bind_open_tiles(lua_State *L) {
  static const luaL_Reg native[] = {{"shippedTiles", native_shipped_tiles},
                                    {"setTunedTile", native_set_tuned_tile},
                                    {"saveWithFolders", native_save_with_folders},
                                    {NULL, NULL}};
  loader_require(L, "gpuhost.native");
  luaL_setfuncs(L, native, 0);
  lua_pop(L, 1);
}
