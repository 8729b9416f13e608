#include "kernel/lists.h"

#include "device/buffer.h"
#include "values/matrix.h"
#include "values/table_items.h"
#include "values/vector.h"

static bool note_item(lua_State *L, ListKind *list) {
  const ElementType *type = TYPE_FLOAT;
  const Vector *vector;
  if (lua_isinteger(L, -1)) {
    lua_Integer value = lua_tointeger(L, -1);
    type = value == (int32_t)value ? TYPE_INT : TYPE_LONG;
  } else if (lua_isboolean(L, -1)) {
    type = TYPE_BOOL;
  } else if (matrix_test(L, -1)) {
    type = matrix_type(matrix_test(L, -1));
  } else if (lua_type(L, -1) != LUA_TNUMBER) {
    if (!(vector = class_test(L, -1, &vector_class))) return fail("it holds a %s", bind_type_name(L, -1));
    type = element_type_of(TYPE_FLOAT, vector->count);
  }
  if (!list->type || list->type == type) return (list->type = type);
  if (type == TYPE_BOOL || list->type == TYPE_BOOL || type->components > 1 || list->type->components > 1) {
    return fail("it holds both %s and %s values", list->type->name, type->name);
  }
  list->type = type == TYPE_FLOAT || list->type == TYPE_FLOAT ? TYPE_FLOAT : TYPE_LONG;
  return true;
}

// Notes the leading numbers of the list on top of the stack without pushing each, and returns how many they are.
static int64_t note_numbers(lua_State *L, ListKind *list, int64_t length) {
  int64_t count, i = 0;
  const TableItem *items = table_items(L, -1, &count);
  bool has_float = list->type == TYPE_FLOAT, has_long = list->type == TYPE_LONG;
  if (count < length || (list->type && !has_float && !has_long && list->type != TYPE_INT)) return 0;
  for (; i < length && item_is_number(items[i]); i++) {
    has_float |= items[i].tag == ITEM_FLOAT;
    has_long |= items[i].tag == ITEM_INTEGER && items[i].integer != (int32_t)items[i].integer;
  }
  if (i > 0) list->type = has_float ? TYPE_FLOAT : has_long ? TYPE_LONG : TYPE_INT;
  return i;
}

static bool has_number_key(lua_State *L) {
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    if (lua_type(L, -2) == LUA_TNUMBER) return true;
  }
  return false;
}

// Whether a table's __index may answer for a number. That of a class, which holds only methods, does not.
static bool inherits_items(lua_State *L, int index) {
  enum { MOST_ANCESTORS = 16 };
  int top = lua_gettop(L), type = LUA_TTABLE;
  bool inherits = false;
  bind_reserve(L, MOST_ANCESTORS + LUA_MINSTACK);
  for (int depth = 0; !inherits && type == LUA_TTABLE; depth++) {
    type = luaL_getmetafield(L, depth ? -1 : index, "__index");
    inherits = type != LUA_TNIL && (type != LUA_TTABLE || depth == MOST_ANCESTORS || has_number_key(L));
  }
  lua_settop(L, top);
  return inherits;
}

// The list is on top of the stack. A number among its other keys would be a cell that the device does not get.
static bool scan_list(lua_State *L, ListKind *list, int depth) {
  int at = lua_gettop(L);
  int64_t length = list->shape.extent[depth], seen = 0;
  if (!lua_istable(L, at) || (int64_t)lua_rawlen(L, at) != length) return fail("its rows differ in length");
  if (lua_getmetatable(L, at)) {
    bool inherits = inherits_items(L, at);
    if (inherits && length == 0) return fail("its items come from its metatable's __index");
    if (depth > 0 && inherits) return fail("a row of it has an __index");
    if (depth > 0 && luaL_getmetafield(L, at, "__len") != LUA_TNIL) return fail("a row of it has a __len");
    list->inherits |= inherits;
  }
  lua_settop(L, at);
  if (depth + 1 == list->shape.rank) seen = note_numbers(L, list, length);
  for (seen ? lua_pushinteger(L, seen) : lua_pushnil(L); lua_next(L, at); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TNUMBER) {
      if (length == 0) return fail(depth ? "it holds tables with named fields" : "it has only named fields");
      continue;
    }
    lua_Integer key = lua_tointeger(L, -2);
    if (key < 1 || key > length)
      return fail("it has an item at %g, and a list runs from 1 with no holes", lua_tonumber(L, -2));
    if (!(depth + 1 < list->shape.rank ? scan_list(L, list, depth + 1) : note_item(L, list))) return false;
    seen++;
  }
  return seen == length || fail("it has holes");
}

bool list_classify(lua_State *L, int index, ListKind *list) {
  int top = lua_gettop(L);
  *list = (ListKind){0};
  bind_reserve(L, 16);
  for (lua_pushvalue(L, index); lua_istable(L, -1) && list->shape.rank < SHAPE_MAX_RANK; lua_rawgeti(L, -1, 1)) {
    list->shape.extent[list->shape.rank++] = (int64_t)lua_rawlen(L, -1);
  }
  bool ok = !lua_istable(L, -1) || fail("it nests more than %d deep", SHAPE_MAX_RANK);
  ok = ok && (shape_size(list->shape) <= BUFFER_MAX_ELEMENTS || fail("it has more than %d items", BUFFER_MAX_ELEMENTS));
  lua_settop(L, top + 1);
  ok = ok && scan_list(L, list, 0);
  lua_settop(L, top);
  if (!list->type) list->type = TYPE_INT;
  return ok;
}
