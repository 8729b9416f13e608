// Making buffers, and their methods.
#include "bind/buffer.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "bind/list.h"
#include "bind/mat4.h"
#include "bind/module.h"
#include "device/device.h"
#include "ops/convert.h"

const Class buffer_class = {"buffer"};

enum { GARBAGE_FLOOR_BYTES = 64 << 20 };

static Buffer *unbox(lua_State *L, const BufferBox *box) {
  if (!box->buffer) bind_error(L, "the buffer was released");
  bind_ensure(L, buffer_check(box->buffer));
  return box->buffer;
}

static Buffer *copy_of_row(lua_State *L, int index, BufferRow *row) {
  Buffer *source = unbox(L, row->box);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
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

Buffer *bind_push_new_buffer(lua_State *L, const ElementType *type, Shape shape) {
  bind_expect_bytes(L, MIN(shape_size(shape), BUFFER_MAX_ELEMENTS) * type->bytes);
  BufferBox *box = class_new(L, &buffer_class, sizeof *box, 1);
  box->buffer = buffer_create(type, shape);
  if (!box->buffer) {
    lua_gc(L, LUA_GCCOLLECT);
    box->buffer = buffer_create(type, shape);
  }
  bind_ensure(L, box->buffer);
  return box->buffer;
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

// Sends what was staged on its way, so that a transfer is counted, and paid for, in the call that asked for it.
static int upload(lua_State *L, Buffer *buffer) {
  bind_ensure(L, buffer_flush(buffer));
  return 1;
}

static int new_buffer(lua_State *L) {
  return upload(L, bind_push_buffer_from(L, 1, bind_check_type(L, 2, NULL), "data"));
}

static int zeros(lua_State *L) {
  Shape shape = bind_check_shape(L, 1);
  Buffer *buffer = bind_push_new_buffer(L, bind_check_type(L, 2, TYPE_FLOAT), shape);
  bind_ensure(L, buffer_fill(buffer, (char[ELEMENT_MAX_BYTES]){0}));
  return 1;
}

// A float from 2^53 up, such as 1e30, stands for "far away" and names no exact number.
static const ElementType *number_type(lua_State *L, int index) {
  double size = lua_isinteger(L, index) ? 0 : fabs(lua_tonumber(L, index));
  return size >= 0x1p53 && size <= FLT_MAX ? TYPE_FLOAT : list_number_type(L, index);
}

static int full(lua_State *L) {
  Shape shape = bind_check_shape(L, 1);
  luaL_checkany(L, 2);
  const Matrix *matrix = matrix_test(L, 2);
  const ElementType *natural = matrix                ? matrix_type(matrix)
                               : lua_isboolean(L, 2) ? TYPE_BOOL
                               : list_test(L, 2)     ? element_type_of(TYPE_FLOAT, luaL_len(L, 2))
                                                     : number_type(L, 2);
  const ElementType *type = bind_check_type(L, 3, natural ? natural : TYPE_FLOAT);
  _Alignas(double) char element[ELEMENT_MAX_BYTES];
  element_check(L, 2, type, element, "the value");
  bind_ensure(L, buffer_fill(bind_push_new_buffer(L, type, shape), element));
  return 1;
}

static int read_nested(lua_State *L) {
  options_check(L, 2, (const char *const[]){"faulty", NULL});
  (option_boolean(L, 2, "faulty", false) ? list_push_faulty : list_push_nested)(L, bind_check_buffer(L, 1));
  return 1;
}

static int read_flat(lua_State *L) {
  list_push_flat(L, bind_check_buffer(L, 1));
  return 1;
}

static int read_bytes(lua_State *L) {
  Buffer *buffer = bind_check_buffer(L, 1);
  const char *data = buffer_read(buffer);
  bind_ensure(L, data);
  lua_pushlstring(L, data, buffer_bytes(buffer));
  return 1;
}

// The data goes to a buffer of its own first, so that an error half way leaves the old contents whole.
static int write_all(lua_State *L) {
  Buffer *buffer = bind_check_buffer(L, 1);
  lua_settop(L, 2);
  Buffer *fresh = bind_push_buffer_from(L, 2, buffer->type, "data");
  if (fresh->size != buffer->size ||
      (fresh->shape.rank > 1 && buffer->shape.rank > 1 && !shape_equal(fresh->shape, buffer->shape))) {
    bind_error(L, "cannot write %s elements to a buffer of %s", shape_text(fresh->shape).text,
               shape_text(buffer->shape).text);
  }
  bind_ensure(L, buffer_check(buffer));
  buffer_swap(buffer, fresh);
  buffer_discard(fresh);
  bind_write_back(L, 1);
  lua_settop(L, 1);
  return upload(L, buffer);
}

static int fill(lua_State *L) {
  Buffer *buffer = bind_check_buffer(L, 1);
  lua_settop(L, 2);
  _Alignas(double) char element[ELEMENT_MAX_BYTES];
  element_check(L, 2, buffer->type, element, "the value");
  bind_ensure(L, buffer_fill(buffer, element));
  bind_write_back(L, 1);
  lua_settop(L, 1);
  return 1;
}

static int push_part(lua_State *L, Buffer *buffer, int64_t first, Shape shape) {
  Buffer *part = bind_push_new_buffer(L, buffer->type, shape);
  bind_ensure(L, buffer_copy(part, 0, buffer, first, part->size));
  return 1;
}

static int copy(lua_State *L) {
  Buffer *buffer = bind_check_buffer(L, 1);
  return push_part(L, buffer, 0, buffer->shape);
}

static int reshape(lua_State *L) {
  Buffer *buffer = bind_check_buffer(L, 1);
  Shape shape = bind_check_shape(L, 2);
  if (shape_size(shape) != buffer->size) {
    bind_error(L, "cannot reshape %s (%" PRId64 " elements) to %s (%" PRId64 ")", shape_text(buffer->shape).text,
               buffer->size, shape_text(shape).text, shape_size(shape));
  }
  return push_part(L, buffer, 0, shape);
}

static int slice(lua_State *L) {
  Buffer *buffer = bind_check_buffer(L, 1);
  Shape shape = buffer->shape;
  lua_Integer length = shape.extent[0], first = luaL_checkinteger(L, 2), last = luaL_optinteger(L, 3, length);
  if (first < 1 || last > length || last < first - 1) {
    bind_error(L, "the slice %lld to %lld is out of range: the buffer goes from 1 to %lld", first, last, length);
  }
  shape.extent[0] = last - first + 1;
  return push_part(L, buffer, length ? (first - 1) * (buffer->size / length) : 0, shape);
}

static int release(lua_State *L) {
  const BufferBox *box = class_check(L, 1, &buffer_class);
  if (box->buffer) buffer_discard(box->buffer);
  return 0;
}

static int collect(lua_State *L) {
  BufferBox *box = class_check(L, 1, &buffer_class);
  buffer_release(box->buffer);
  box->buffer = NULL;
  return 0;
}

static int same_buffer(lua_State *L) {
  const BufferBox *a = class_test(L, 1, &buffer_class), *b = class_test(L, 2, &buffer_class);
  lua_pushboolean(L, a && b && a->buffer == b->buffer);
  return 1;
}

void bind_open_buffer(lua_State *L) {
  static const luaL_Reg functions[] = {{"buffer", new_buffer}, {"zeros", zeros}, {"full", full}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__gc", collect}, {"__close", release}, {"__eq", same_buffer}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"read", read_nested}, {"flat", read_flat}, {"bytes", read_bytes},
                                     {"write", write_all},  {"fill", fill},      {"copy", copy},
                                     {"reshape", reshape},  {"slice", slice},    {NULL, NULL}};
  class_define(L, &buffer_class, metamethods, methods);
  class_extend(L, &buffer_class, NULL, (const luaL_Reg[]){{"release", release}, {NULL, NULL}});
  class_define(L, &buffer_row_class, (const luaL_Reg[]){{NULL, NULL}}, methods);
  bind_open_buffer_index(L);
  luaL_setfuncs(L, functions, 0);
}
