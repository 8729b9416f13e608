// A table's items in place. Going through Lua's stack costs several nanoseconds an item, ten times the kernel that
// the list is for; this reads the layout that every release of Lua 5.4 has. The module proves it when it loads.
#pragma once

#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

#if LUA_VERSION_NUM != 504
#error "the table layout here is that of Lua 5.4"
#endif

enum {
  ITEM_FALSE = LUA_TBOOLEAN,
  ITEM_TRUE = LUA_TBOOLEAN | 1 << 4,
  ITEM_INTEGER = LUA_TNUMBER,
  ITEM_FLOAT = LUA_TNUMBER | 1 << 4
};

typedef struct {
  union {
    lua_Integer integer;
    lua_Number real;
  };
  uint8_t tag;
} TableItem;

static inline bool item_is_number(TableItem item) { return item.tag == ITEM_FLOAT || item.tag == ITEM_INTEGER; }

// Raises an error unless this Lua agrees with table_items, both ways.
void table_items_prove(lua_State *L);

// Items 1 to *count of the table, which may have more elsewhere. They are good until Lua next runs or allocates,
// and only numbers and booleans may be stored in them.
static inline TableItem *table_items(lua_State *L, int index, int64_t *count) {
  const struct {
    void *next;
    uint8_t type, marked, flags, log_node_count;
    unsigned item_count;
    TableItem *items;
  } *table = lua_topointer(L, index);
  *count = table->item_count;
  return table->items;
}
