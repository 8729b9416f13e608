#include "values/table_items.h"

#include <errno.h>
#include <lauxlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const TableItem samples[] = {{.real = -0.375, .tag = ITEM_FLOAT},
                                    {.integer = LUA_MININTEGER + 5, .tag = ITEM_INTEGER},
                                    {.tag = ITEM_TRUE},
                                    {.tag = ITEM_FALSE}};
enum { SAMPLE_COUNT = sizeof samples / sizeof *samples };

static void push_item(lua_State *L, TableItem item) {
  if (item.tag == ITEM_FLOAT) {
    lua_pushnumber(L, item.real);
  } else if (item.tag == ITEM_INTEGER) {
    lua_pushinteger(L, item.integer);
  } else {
    lua_pushboolean(L, item.tag == ITEM_TRUE);
  }
}

// Under another layout the pointer may be anything.
static bool is_mapped(TableItem *items, int64_t count) {
  size_t into_page = (uintptr_t)items % (size_t)sysconf(_SC_PAGESIZE);
  return items && (msync((char *)items - into_page, into_page + (size_t)count * sizeof *items, MS_ASYNC) == 0 ||
                   errno != ENOMEM);
}

// Reads in place what Lua has stored; and only if that agrees, stores in place and lets Lua read.
static bool layout_holds(lua_State *L, int length) {
  lua_createtable(L, length, 0);
  int table = lua_gettop(L);
  for (int i = 0; i < length; i++) {
    push_item(L, samples[i % SAMPLE_COUNT]);
    lua_rawseti(L, table, i + 1);
  }
  int64_t count;
  TableItem *items = table_items(L, table, &count);
  bool holds = count == length && is_mapped(items, count);
  for (int i = 0; holds && i < length; i++) {
    TableItem sample = samples[i % SAMPLE_COUNT];
    holds = items[i].tag == sample.tag && (!item_is_number(sample) || items[i].integer == sample.integer);
  }
  for (int i = 0; holds && i < length; i++) {
    items[i] = samples[(i + 1) % SAMPLE_COUNT];
    lua_rawgeti(L, table, i + 1);
    push_item(L, samples[(i + 1) % SAMPLE_COUNT]);
    holds = lua_rawequal(L, -1, -2) && lua_isinteger(L, -1) == lua_isinteger(L, -2);
    lua_pop(L, 2);
  }
  lua_pop(L, 1);
  return holds;
}

void table_items_prove(lua_State *L) {
  luaL_checkversion(L);
  if (layout_holds(L, 5) && layout_holds(L, 16)) return;
  luaL_error(L, "gpuhost cannot work with this Lua: its tables are not laid out as in Lua 5.4's own releases. "
                "Use a stock lua5.4, or the gpuhost program");
}
