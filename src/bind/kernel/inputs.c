// Finds a kernel's captured values, and tells whether they are of the kinds that it was compiled for.
#include "bind/buffer.h"
#include "bind/kernel/kernel.h"
#include "bind/kernel/signature.h"
#include "bind/list.h"
#include "bind/mat4.h"
#include "bind/table_items.h"
#include "bind/vector.h"
#include "device/device.h"

typedef enum { KIND_INTEGER = LUA_NUMTYPES, KIND_BUFFER, KIND_VECTOR, KIND_MATRIX, KIND_ROW, KIND_LIST } Kind;

static uint64_t array_signature(Kind kind, const ElementType *type, Shape shape) {
  // Past the storage-block limit, a translation that merely works will not do: cell slots take fewer blocks.
  bool is_vast = shape_size(shape) > device_info()->storage_block_bytes / type->bytes;
  return kind | (uint64_t)shape.rank << 8 | (uint64_t)is_vast << 12 | (uint64_t)(uintptr_t)type << 16;
}

static uint64_t userdata_signature(lua_State *L, int index, Captured *captured) {
  const BufferBox *box = class_test(L, index, &buffer_class);
  if (box && box->buffer) {
    *captured = (Captured){box->buffer, box->buffer->shape};
    return array_signature(KIND_BUFFER, box->buffer->type, box->buffer->shape);
  }
  const BufferRow *row = class_test(L, index, &buffer_row_class);
  if (row && row->box->buffer) return KIND_ROW | (uint64_t)row->depth << 8;
  const Vector *vector = class_test(L, index, &vector_class);
  if (vector) return KIND_VECTOR | (uint64_t)vector->count << 8;
  const Matrix *matrix = matrix_test(L, index);
  return matrix ? KIND_MATRIX | (uint64_t)matrix->order << 8 : LUA_TUSERDATA;
}

uint64_t kernel_signature(lua_State *L, int index, Captured *captured) {
  int type = lua_type(L, index);
  size_t length;
  switch (type) {
  case LUA_TNUMBER: return lua_isinteger(L, index) ? KIND_INTEGER : LUA_TNUMBER;
  case LUA_TFUNCTION: return function_signature(L, index);
  case LUA_TUSERDATA: return userdata_signature(L, index, captured);
  case LUA_TSTRING: {
    const char *text = lua_tolstring(L, index, &length);
    return hash_bytes(LUA_TSTRING, text, length);
  }
  default: return (uint64_t)type;
  }
}

typedef struct {
  const ElementType *type; // NULL until an item has been seen
  Shape shape;
  bool inherits; // its metatable may give items beyond its own
} ListKind;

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
  luaL_checkstack(L, MOST_ANCESTORS + LUA_MINSTACK, NULL);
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

static bool classify_list(lua_State *L, int index, ListKind *list) {
  int top = lua_gettop(L);
  *list = (ListKind){0};
  luaL_checkstack(L, 16, NULL);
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

// Integers matter only if the kernel writes floats among them.
static bool needs_doubles(lua_State *L, int index, const ListKind *list, bool may_be_written) {
  return (list->type->whole ? may_be_written && list->type != TYPE_BOOL : true) && list_needs_doubles(L, index);
}

static void push_row_part(lua_State *L, int index, int key) {
  const BufferRow *row = class_check(L, index, &buffer_row_class);
  if (!row->box->buffer) bind_error(L, "the buffer was released");
  Shape shape = row->box->buffer->shape;
  if (key == 0) {
    lua_getiuservalue(L, index, 1);
  } else if (key < 0 || key > row->depth) {
    lua_pushnil(L);
  } else {
    int64_t stride = shape_size(shape_part(shape, key, shape.rank));
    lua_pushinteger(L, stride ? row->first / stride % shape.extent[key - 1] + 1 : 1);
  }
}

int kernel_row_part(lua_State *L) {
  push_row_part(L, 1, (int)luaL_checkinteger(L, 2));
  return 1;
}

static uint64_t capture(lua_State *L, KernelCall *call, int position) {
  const Input *input = &call->kernel->inputs[position];
  Captured *captured = &call->captured[position];
  int parent = call->anchor + 1 + input->parent;
  ListKind list;
  switch (input->step) {
  case STEP_ARGUMENT:
    lua_pushvalue(L, call->arguments[input->key]);
    if (lua_isfunction(L, -1)) return call->argument_signatures[input->key];
    break;
  case STEP_UPVALUE: lua_getupvalue(L, parent, input->key); break;
  case STEP_LENGTH: lua_len(L, parent); break;
  case STEP_ROW: push_row_part(L, parent, input->key); break;
  case STEP_FIELD:
    lua_getiuservalue(L, call->anchor, 1);
    lua_rawgeti(L, -1, position + 1);
    lua_gettable(L, parent);
    lua_remove(L, -2);
    break;
  case STEP_METAFIELD:
    lua_getiuservalue(L, call->anchor, 1);
    lua_rawgeti(L, -1, position + 1);
    if (luaL_getmetafield(L, parent, lua_tostring(L, -1)) == LUA_TNIL) lua_pushnil(L);
    lua_replace(L, -3);
    lua_pop(L, 1);
    break;
  case STEP_DERIVED:
    lua_getiuservalue(L, call->anchor, 1);
    lua_rawgeti(L, -1, position + 1);
    lua_remove(L, -2);
    lua_pushvalue(L, parent);
    lua_pushvalue(L, call->anchor + 1 + input->other);
    lua_call(L, 2, 1);
    break;
  case STEP_LIST:
    lua_pushvalue(L, parent);
    if (!classify_list(L, parent, &list)) return LUA_TNIL;
    *captured = (Captured){NULL, list.shape};
    return hash_mix(array_signature(KIND_LIST, list.type, list.shape),
                    list.inherits * 2U + needs_doubles(L, parent, &list, input->written));
  }
  return kernel_signature(L, lua_gettop(L), captured);
}

static const void *identity(lua_State *L, const KernelCall *call, int position) {
  bool is_list = call->kernel->inputs[position].step == STEP_LIST;
  return is_list ? lua_topointer(L, call->anchor + 1 + position) : call->captured[position].buffer;
}

// What was proved of a written array holds only while the same names lead to it.
static bool aliases_match(lua_State *L, const KernelCall *call) {
  const Kernel *kernel = call->kernel;
  for (int i = 0; kernel->writes && i < kernel->input_count; i++) {
    if (!kernel->inputs[i].written || kernel->inputs[i].array != i) continue;
    for (int other = 0; other < kernel->input_count; other++) {
      int array = kernel->inputs[other].array;
      if (array >= 0 && (identity(L, call, other) == identity(L, call, i)) != (array == i)) return false;
    }
  }
  return true;
}

// The plan's own test that no row of a written list has a second name.
static bool lists_are_apart(lua_State *L, const KernelCall *call) {
  lua_getiuservalue(L, call->anchor, 1);
  lua_getfield(L, -1, "listsAreApart");
  for (int position = 0; position < call->kernel->input_count; position++)
    lua_pushvalue(L, call->anchor + 1 + position);
  lua_call(L, call->kernel->input_count, 1);
  bool are_apart = lua_toboolean(L, -1);
  lua_pop(L, 2);
  return are_apart;
}

bool kernel_capture(lua_State *L, KernelCall *call, bool learn) {
  Kernel *kernel = call->kernel;
  luaL_checkstack(L, 2 * kernel->input_count + LUA_MINSTACK, "too many captured values");
  for (int position = 0; position < kernel->input_count; position++) {
    Input *input = &kernel->inputs[position];
    uint64_t signature = capture(L, call, position);
    if (learn) input->signature = signature;
    if (input->signature != signature) return false;
  }
  return aliases_match(L, call) && (!kernel->writes_lists || lists_are_apart(L, call));
}

int kernel_describe(lua_State *L) {
  const BufferBox *box = class_test(L, 1, &buffer_class);
  const Vector *vector = class_test(L, 1, &vector_class);
  if (box && box->buffer) {
    lua_pushstring(L, "buffer");
    lua_pushstring(L, box->buffer->type->name);
    bind_push_shape(L, box->buffer->shape);
    lua_pushlightuserdata(L, box->buffer);
    return 4;
  }
  const BufferRow *row = class_test(L, 1, &buffer_row_class);
  const char *name = bind_type_name(L, 1);
  if (row && row->box->buffer) {
    lua_pushstring(L, "row");
  } else if (vector) {
    lua_pushfstring(L, "vec%d", vector->count);
  } else if (lua_type(L, 1) == LUA_TNUMBER) {
    lua_pushstring(L, lua_isinteger(L, 1) ? "int" : "float");
  } else {
    lua_pushstring(L, lua_isboolean(L, 1) ? "bool" : matrix_test(L, 1) ? name : luaL_typename(L, 1));
  }
  lua_pushstring(L, name);
  return 2;
}

int kernel_describe_list(lua_State *L) {
  ListKind list;
  if (classify_list(L, 1, &list)) {
    lua_pushstring(L, list.type->name);
    bind_push_shape(L, list.shape);
    lua_pushboolean(L, needs_doubles(L, 1, &list, true));
    lua_pushboolean(L, list.inherits);
    return 4;
  }
  lua_pushnil(L);
  lua_pushstring(L, error_message());
  return 2;
}
