#include "values/buffer.h"

#include <sys/param.h>

#include "device/info.h"
#include "ops/convert.h"
#include "values/list.h"

const Class buffer_class = {"buffer"}, buffer_row_class = {"buffer row"};

enum { GARBAGE_FLOOR_BYTES = 64 << 20 };

static Buffer *unbox(lua_State *L, const BufferBox *box) {
  if (!box->buffer) bind_error(L, "the buffer was released");
  bind_ensure(L, buffer_check(box->buffer));
  return box->buffer;
}

static Buffer *copy_of_row(lua_State *L, int index, BufferRow *row) {
  Buffer *source = unbox(L, row->box);
  bind_reserve(L, LUA_MINSTACK);
  if (lua_getiuservalue(L, index, 2) != LUA_TUSERDATA) {
    bind_push_new_buffer(L, source->type, row_shape(row));
    lua_copy(L, -1, -2);
    lua_setiuservalue(L, index, 2);
  }
  Buffer *copy = unbox(L, lua_touserdata(L, -1));
  lua_pop(L, 1);
  if (row->source_version != source->version || row->copy_version != copy->version) {
    bind_ensure(L, buffer_copy(copy, 0, source, row->first, copy->size));
    row->source_version = source->version;
    row->copy_version = copy->version;
  }
  return copy;
}

Buffer *bind_test_buffer(lua_State *L, int index) {
  const BufferBox *box = class_test(L, index, &buffer_class);
  if (box) return unbox(L, box);
  BufferRow *row = class_test(L, index, &buffer_row_class);
  return row ? copy_of_row(L, lua_absindex(L, index), row) : NULL;
}

void bind_write_back(lua_State *L, int index) {
  BufferRow *row = class_test(L, index, &buffer_row_class);
  if (!row) return;
  lua_getiuservalue(L, index, 2);
  Buffer *copy = unbox(L, lua_touserdata(L, -1)), *source = unbox(L, row->box);
  lua_pop(L, 1);
  if (row->copy_version == copy->version) return;
  bind_ensure(L, buffer_copy(source, row->first, copy, 0, copy->size));
  row->source_version = source->version;
  row->copy_version = copy->version;
}

void bind_replace_row(lua_State *L, int index) {
  if (!class_test(L, index, &buffer_row_class)) return;
  index = lua_absindex(L, index);
  bind_test_buffer(L, index);
  lua_getiuservalue(L, index, 2);
  lua_replace(L, index);
}

Buffer *bind_check_buffer(lua_State *L, int index) {
  if (lua_istable(L, index)) {
    const char *message = "buffer expected, got %s: make one of it with gpu.buffer";
    luaL_argerror(L, index, lua_pushfstring(L, message, bind_type_name(L, index)));
  }
  Buffer *buffer = bind_test_buffer(L, index);
  return buffer ? buffer : unbox(L, class_check(L, index, &buffer_class));
}

// A collection costs in proportion to Lua's heap, so it waits until the garbage could be worth that much.
void bind_expect_bytes(lua_State *L, int64_t bytes) {
  static int64_t kept_bytes, kept_count; // the least that has been live since the last collection
  kept_bytes = MIN(kept_bytes, device_counters.live_bytes);
  kept_count = MIN(kept_count, device_counters.live_buffers);
  int64_t growth = device_counters.live_bytes + bytes - kept_bytes, made = device_counters.live_buffers - kept_count;
  if (growth < GARBAGE_FLOOR_BYTES && made < BUFFER_POOLED_COUNT) return;
  int64_t heap_kilobytes = lua_gc(L, LUA_GCCOUNT);
  if (growth < MAX(GARBAGE_FLOOR_BYTES, 2048 * heap_kilobytes) && made < MAX(BUFFER_POOLED_COUNT, heap_kilobytes))
    return;
  if (lua_gc(L, LUA_GCISRUNNING) == 1) lua_gc(L, LUA_GCCOLLECT);
  kept_bytes = device_counters.live_bytes;
  kept_count = device_counters.live_buffers;
}

BufferBox *bind_push_box(lua_State *L) { return class_new(L, &buffer_class, sizeof(BufferBox), 1); }

Buffer *bind_push_new_buffer(lua_State *L, const ElementType *type, Shape shape) {
  bind_expect_bytes(L, MIN(shape_size(shape), BUFFER_MAX_ELEMENTS) * type->bytes);
  BufferBox *box = bind_push_box(L);
  box->buffer = buffer_create(type, shape);
  if (!box->buffer) {
    lua_gc(L, LUA_GCCOLLECT);
    box->buffer = buffer_create(type, shape);
  }
  bind_ensure(L, box->buffer);
  return box->buffer;
}

Buffer *bind_push_scratch(lua_State *L, const ElementType *type, Shape shape) {
  bind_reserve(L, LUA_MINSTACK);
  Buffer *buffer = bind_push_new_buffer(L, type, shape);
  lua_toclose(L, -1);
  return buffer;
}

static void *stage_all(lua_State *L, Buffer *buffer) {
  void *data = buffer_stage(buffer, 0, buffer->size);
  bind_ensure(L, data);
  return data;
}

static Buffer *push_from_string(lua_State *L, int index, const ElementType *type, const char *what) {
  size_t bytes;
  const char *packed = lua_tolstring(L, index, &bytes);
  if (bytes % (size_t)type->bytes != 0) {
    bind_error(L, "%s is a string of %zu bytes, and packed %s needs a multiple of %d", what, bytes, type->name,
               type->bytes);
  }
  for (size_t i = 0; type == TYPE_BOOL && i < bytes; i++) {
    if ((uint8_t)packed[i] > 1)
      bind_error(L, "%s[%zu] is %d, and a packed bool is 0 or 1", what, i + 1, (uint8_t)packed[i]);
  }
  Buffer *buffer = bind_push_new_buffer(L, type, shape_flat((int64_t)bytes / type->bytes));
  bind_ensure(L, buffer_write(buffer, packed));
  return buffer;
}

// Between vectors and single numbers, the components become the last dimension or come from it.
static Shape converted_shape(lua_State *L, const Buffer *from, const ElementType *type, const char *what) {
  Shape shape = from->shape;
  int64_t *last = &shape.extent[shape.rank - 1];
  if (from->type->components == type->components) return shape;
  if (type->components == 1 && shape.rank < SHAPE_MAX_RANK) {
    shape.extent[shape.rank++] = from->type->components;
  } else if (from->type->components == 1 && shape.rank == 1 && *last % type->components == 0) {
    *last /= type->components;
  } else if (from->type->components == 1 && shape.rank > 1 && *last == type->components) {
    shape.rank--;
  } else {
    bind_error(L, "%s is a %s buffer of %s, which cannot become %s", what, from->type->name,
               shape_text(from->shape).text, type->name);
  }
  return shape;
}

static Buffer *push_from_buffer(lua_State *L, Buffer *from, const ElementType *type, const char *what) {
  Buffer *buffer = bind_push_new_buffer(L, type, converted_shape(L, from, type, what));
  bind_ensure(L, from->type == type ? buffer_copy(buffer, 0, from, 0, from->size) : convert_buffer(buffer, from));
  return buffer;
}

static Buffer *push_from_list(lua_State *L, int index, const ElementType *type, const char *what) {
  Buffer *buffer = bind_push_new_buffer(L, type, list_shape(L, index, type, what));
  list_store(L, index, type, buffer->shape, stage_all(L, buffer), what);
  return buffer;
}

static Buffer *push_from_untyped_list(lua_State *L, int index, const char *what) {
  Buffer *buffer = bind_push_new_buffer(L, TYPE_FLOAT, list_shape(L, index, TYPE_FLOAT, what));
  if (list_store_floats(L, index, buffer->shape, stage_all(L, buffer), what)) return buffer;
  buffer_discard(buffer);
  lua_pop(L, 1);
  return push_from_list(L, index, list_number_type(L, index), what);
}

Buffer *bind_push_buffer_from(lua_State *L, int index, const ElementType *type, const char *what) {
  index = lua_absindex(L, index);
  if (lua_type(L, index) == LUA_TSTRING) return push_from_string(L, index, type ? type : TYPE_FLOAT, what);
  Buffer *from = bind_test_buffer(L, index);
  if (from) return push_from_buffer(L, from, type ? type : from->type, what);
  if (!list_test(L, index))
    bind_error(L, "%s must be a list, a packed string or a buffer, got %s", what, bind_type_name(L, index));
  return type ? push_from_list(L, index, type, what) : push_from_untyped_list(L, index, what);
}
