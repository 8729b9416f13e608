// Lets lua/gpuhost/display.lua print buffers and their rows.
#include "bind/openers.h"
#include "values/buffer.h"
#include "values/list.h"
#include "values/loader.h"

typedef struct {
  Buffer *buffer; // NULL if it was released
  int depth;
  int64_t first;
} Printed;

static Printed check_cells(lua_State *L) {
  const BufferRow *row = class_test(L, 1, &buffer_row_class);
  const BufferBox *box = row ? row->box : class_check(L, 1, &buffer_class);
  return (Printed){box->buffer && buffer_check(box->buffer) ? box->buffer : NULL, row ? row->depth : 0,
                   row ? row->first : 0};
}

// native.describeCells(bufferOrRow): the element type's name and the shape; nothing for a released buffer.
static int native_describe_cells(lua_State *L) {
  Printed cells = check_cells(L);
  if (!cells.buffer) return 0;
  Shape shape = shape_part(cells.buffer->shape, cells.depth, cells.buffer->shape.rank);
  lua_pushstring(L, cells.buffer->type->name);
  bind_push_shape(L, shape);
  return 2;
}

// native.cell(bufferOrRow, position): one element, counted from 1 through all dimensions.
static int native_cell(lua_State *L) {
  Printed cells = check_cells(L);
  lua_Integer position = luaL_checkinteger(L, 2);
  if (!cells.buffer || position < 1 || position > cells.buffer->size - cells.first) bind_error(L, "no such cell");
  _Alignas(double) char element[ELEMENT_MAX_BYTES];
  bind_ensure(L, buffer_read_part(cells.buffer, cells.first + position - 1, 1, element));
  element_push(L, cells.buffer->type, element, 0);
  return 1;
}

// native.isBuffer(value): whether it is a buffer or a row, and whether it is a row.
static int native_is_buffer(lua_State *L) {
  bool is_row = class_test(L, 1, &buffer_row_class);
  lua_pushboolean(L, is_row || bind_test_buffer(L, 1));
  lua_pushboolean(L, is_row);
  return 2;
}

static int describe(lua_State *L) {
  loader_require(L, "gpuhost.display");
  lua_getfield(L, -1, "buffer");
  lua_pushvalue(L, 1);
  lua_call(L, 1, 1);
  return 1;
}

void bind_open_buffer_text(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__tostring", describe}, {NULL, NULL}};
  static const luaL_Reg native[] = {
      {"describeCells", native_describe_cells}, {"cell", native_cell}, {"isBuffer", native_is_buffer}, {NULL, NULL}};
  class_extend(L, &buffer_class, metamethods, NULL);
  class_extend(L, &buffer_row_class, metamethods, NULL);
  loader_require(L, "gpuhost.native");
  luaL_setfuncs(L, native, 0);
  lua_pop(L, 1);
}
