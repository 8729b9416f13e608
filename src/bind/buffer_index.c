// b[i], b[i][j], assignment to them, and a buffer's fields.
#include <inttypes.h>
#include <string.h>

#include "bind/openers.h"
#include "values/buffer.h"
#include "values/list.h"

// A buffer is its own row of depth 0.
static inline BufferRow check_row(lua_State *L, Buffer **buffer) {
  const BufferBox *box = class_test(L, 1, &buffer_class);
  BufferRow row = box ? (BufferRow){.box = box} : *(BufferRow *)class_check(L, 1, &buffer_row_class);
  *buffer = row.box->buffer;
  if (!*buffer) bind_error(L, "the buffer was released");
  return row;
}

// The elements in each item of a row.
static inline int64_t item_size(const Buffer *buffer, BufferRow row) {
  int64_t size = 1;
  for (int d = row.depth + 1; d < buffer->shape.rank; d++) size *= buffer->shape.extent[d];
  return size;
}

// The first element of the item that the key on the stack names; -1 if there is no such item.
static inline int64_t locate(lua_State *L, const Buffer *buffer, BufferRow row) {
  int is_whole;
  lua_Integer position = lua_tointegerx(L, 2, &is_whole);
  if (!is_whole || position < 1 || position > buffer->shape.extent[row.depth]) return -1;
  return row.first + (position - 1) * item_size(buffer, row);
}

static inline lua_Integer row_key(int depth, int64_t first) { return SHAPE_MAX_RANK * first + depth; }

// Pushes a buffer's weak table of the rows that Lua holds, by row_key.
static void push_held_rows(lua_State *L, int box) {
  if (lua_getiuservalue(L, box, 1) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_newtable(L);
  lua_pushliteral(L, "v");
  lua_setfield(L, -2, "__mode");
  lua_pushvalue(L, -1);
  lua_setmetatable(L, -2);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, box, 1);
}

// The stack index of the buffer that is being subscripted.
static int find_box(lua_State *L, BufferRow row) {
  if (row.depth == 0) return 1;
  lua_getiuservalue(L, 1, 1);
  return lua_gettop(L);
}

// Makes the row on top of the stack one of this buffer's.
static void attach_row(lua_State *L, int box, int depth, int64_t first) {
  *(BufferRow *)lua_touserdata(L, -1) = (BufferRow){&buffer_row_class, lua_touserdata(L, box), depth, first};
  lua_pushvalue(L, box);
  lua_setiuservalue(L, -2, 1);
  push_held_rows(L, box);
  lua_pushvalue(L, -2);
  lua_rawseti(L, -2, row_key(depth, first));
  lua_pop(L, 1);
}

static void push_row(lua_State *L, BufferRow parent, int64_t first) {
  int box = find_box(L, parent);
  push_held_rows(L, box);
  if (lua_rawgeti(L, -1, row_key(parent.depth + 1, first)) == LUA_TUSERDATA) return;
  class_new(L, &buffer_row_class, sizeof(BufferRow), 2);
  attach_row(L, box, parent.depth + 1, first);
}

// By way of the host, so that a loop over rows costs few transfers.
static void copy_elements(lua_State *L, Buffer *to, int64_t to_first, Buffer *from, int64_t from_first, int64_t count) {
  const char *source = buffer_view(from, from_first, count);
  void *target = source ? buffer_stage(to, to_first, count) : NULL;
  bind_ensure(L, target);
  memcpy(target, source, (size_t)(count * from->type->bytes));
}

// As with lists, whoever holds a row that is about to be replaced keeps its values: b[i], b[j] = b[j], b[i] swaps.
// The row, and any rows within it, move to a copy.
static void detach_rows(lua_State *L, Buffer *buffer, BufferRow parent, int64_t first) {
  push_held_rows(L, find_box(L, parent));
  int held = lua_gettop(L), copy = 0;
  Shape shape = buffer->shape;
  for (int d = 0; d <= parent.depth; d++) shape.extent[d] = 1;
  int64_t size = shape_size(shape);
  for (int depth = parent.depth + 1; depth < shape.rank; depth++) {
    int64_t step = shape_size(shape_part(shape, depth, shape.rank));
    for (int64_t offset = 0; offset < size; offset += step) {
      if (lua_rawgeti(L, held, row_key(depth, first + offset)) == LUA_TUSERDATA) {
        if (!copy) {
          copy_elements(L, bind_push_new_buffer(L, buffer->type, shape), 0, buffer, first, size);
          lua_insert(L, copy = held + 1);
        }
        attach_row(L, copy, depth, offset);
        lua_pushnil(L);
        lua_rawseti(L, held, row_key(depth, first + offset));
      }
      lua_pop(L, 1);
    }
  }
}

static Buffer *push_row_values(lua_State *L, const BufferRow *given, const ElementType *type) {
  Buffer *source = given ? given->box->buffer : NULL;
  if (!source || source->type != type) return bind_push_buffer_from(L, 3, type, "the row");
  Buffer *values = bind_push_new_buffer(L, type, row_shape(given));
  copy_elements(L, values, 0, source, given->first, values->size);
  return values;
}

static void set_row(lua_State *L, Buffer *buffer, BufferRow parent, int64_t first) {
  const BufferRow *given = class_test(L, 3, &buffer_row_class);
  if (given && given->box == parent.box && given->depth == parent.depth + 1 && given->first == first) return;
  Buffer *values = push_row_values(L, given, buffer->type);
  int64_t needed = item_size(buffer, parent);
  if (values->size != needed)
    bind_error(L, "the row has %" PRId64 " elements, and needs %" PRId64, values->size, needed);
  Shape plane = shape_part(buffer->shape, parent.depth + 1, buffer->shape.rank);
  if (plane.rank > 1 && values->shape.rank > 1 && !shape_equal(values->shape, plane))
    bind_error(L, "the row is %s, and needs to be %s", shape_text(values->shape).text, shape_text(plane).text);
  detach_rows(L, buffer, parent, first);
  if (class_test(L, 3, &buffer_class)) {
    bind_ensure(L, buffer_copy(buffer, first, values, 0, needed));
  } else {
    copy_elements(L, buffer, first, values, 0, needed);
  }
  buffer_discard(values);
}

static void refuse_buffer_subscript(lua_State *L) {
  if (!class_test(L, 2, &buffer_class) && !class_test(L, 2, &buffer_row_class)) return;
  bind_error(L, "a buffer cannot be a subscript: gather with gpu.map(#k, function(i) return a[k[i]] end), select with "
                "gpu.filter, or scatter with gpu.each");
}

static int get_field(lua_State *L) {
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return 1;
  refuse_buffer_subscript(L);
  if (lua_type(L, 2) != LUA_TSTRING) return 0;
  Buffer *buffer;
  BufferRow row = check_row(L, &buffer);
  const char *name = lua_tostring(L, 2);
  if (strcmp(name, "shape") == 0) bind_push_shape(L, row_shape(&row));
  if (strcmp(name, "type") == 0) lua_pushstring(L, buffer->type->name);
  if (strcmp(name, "size") == 0) lua_pushinteger(L, shape_size(row_shape(&row)));
  return 1;
}

static int get(lua_State *L) {
  if (lua_type(L, 2) != LUA_TNUMBER) return get_field(L);
  Buffer *buffer;
  BufferRow row = check_row(L, &buffer);
  int64_t first = locate(L, buffer, row);
  if (first >= 0 && row.depth == buffer->shape.rank - 1) {
    const void *data = buffer_view(buffer, first, 1);
    bind_ensure(L, data);
    element_push(L, buffer->type, data, 0);
    return 1;
  }
  bind_ensure(L, buffer_check(buffer));
  if (first < 0) return 0;
  push_row(L, row, first);
  return 1;
}

static int set(lua_State *L) {
  Buffer *buffer;
  BufferRow row = check_row(L, &buffer);
  if (lua_type(L, 2) != LUA_TNUMBER) {
    refuse_buffer_subscript(L);
    bind_error(L, "cannot set the field '%s' of a buffer", luaL_tolstring(L, 2, NULL));
  }
  int64_t first = locate(L, buffer, row);
  if (first < 0) {
    bind_error(L, "index %s is out of range: the buffer goes from 1 to %" PRId64, luaL_tolstring(L, 2, NULL),
               buffer->shape.extent[row.depth]);
  }
  if (row.depth < buffer->shape.rank - 1) {
    set_row(L, buffer, row, first);
    return 0;
  }
  _Alignas(double) char element[ELEMENT_MAX_BYTES];
  element_check(L, 3, buffer->type, element, "the value");
  void *target = buffer_stage(buffer, first, 1);
  bind_ensure(L, target);
  memcpy(target, element, (size_t)buffer->type->bytes);
  return 0;
}

static int length(lua_State *L) {
  Buffer *buffer;
  BufferRow row = check_row(L, &buffer);
  lua_pushinteger(L, buffer->shape.extent[row.depth]);
  return 1;
}

static int next_item(lua_State *L) {
  lua_Integer position = luaL_checkinteger(L, 2);
  lua_pushinteger(L, (lua_Integer)((lua_Unsigned)position + 1));
  return lua_geti(L, 1, lua_tointeger(L, -1)) == LUA_TNIL ? 0 : 2;
}

static int pairs(lua_State *L) {
  lua_pushcfunction(L, next_item);
  lua_pushvalue(L, 1);
  lua_pushinteger(L, 0);
  return 3;
}

void bind_open_buffer_index(lua_State *L) {
  static const luaL_Reg metamethods[] = {
      {"__index", get}, {"__newindex", set}, {"__len", length}, {"__pairs", pairs}, {NULL, NULL}};
  class_extend(L, &buffer_class, metamethods, NULL);
  class_extend(L, &buffer_row_class, metamethods, NULL);
}
