// A Lua 5.4 whose tables look otherwise to a C module, in the way that its argument names. It loads gpuhost.
#include <dlfcn.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

#include "values/table_items.h"

static const char *difference;

__attribute__((visibility("default"))) const void *lua_topointer(lua_State *L, int index) {
  const void *(*stock_topointer)(lua_State *, int);
  *(void **)&stock_topointer = dlsym(RTLD_NEXT, "lua_topointer");
  static struct {
    char start[12];
    unsigned count;
    TableItem *items;
  } table;
  static TableItem copy[64];
  if (!lua_istable(L, index) || strcmp(difference, "none") == 0) return stock_topointer(L, index);
  memcpy(&table, stock_topointer(L, index), sizeof table);
  if (table.count <= sizeof copy / sizeof *copy) memcpy(copy, table.items, table.count * sizeof *copy);
  if (strcmp(difference, "count") == 0) table.count <<= 8;
  if (strcmp(difference, "pointer") == 0) memcpy(&table.items, &(uintptr_t){64}, sizeof(uintptr_t));
  if (strcmp(difference, "tags") == 0) copy[2].tag ^= 1 << 4;
  if (strcmp(difference, "tags") == 0 || strcmp(difference, "writes") == 0) table.items = copy;
  return &table;
}

int main(int count, char **arguments) {
  difference = arguments[count - 1];
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  int status = luaL_dostring(L, "print(require('gpuhost').buffer({ 1, 2, 3 }):read()[3])");
  if (status != LUA_OK) puts(lua_tostring(L, -1));
  lua_close(L);
  return status;
}
