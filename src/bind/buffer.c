// Making buffers, and their methods.
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "bind/openers.h"
#include "values/buffer.h"
#include "values/list.h"
#include "values/matrix.h"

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
  if (lua_type(L, 3) == LUA_TNUMBER)
    bind_error(L, "reshape takes the counts in one list, as in b:reshape({ rows, columns })");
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
  luaL_setfuncs(L, functions, 0);
}
