// gpu.scan, gpu.sort, gpu.filter and gpu.transpose.
#include <inttypes.h>
#include <math.h>

#include "bind/buffer.h"
#include "bind/kernel/functions.h"
#include "bind/list.h"
#include "bind/module.h"
#include "ops/filter.h"
#include "ops/scan.h"
#include "ops/sort.h"
#include "ops/transpose.h"

static Buffer *push_like(lua_State *L, const Buffer *model) {
  return bind_push_new_buffer(L, model->type, model->shape);
}

// For math.min and math.max over whole numbers, Lua's extremes stand for the type's.
static void check_op_zero(lua_State *L, int index, const ElementType *type, void *zero) {
  double value = lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : 0;
  bool is_extreme = isinf(value) || (type != TYPE_LONG && fabs(value) == (double)LUA_MAXINTEGER);
  if (type->whole && is_extreme) {
    element_put(type, zero, 0, (Number){true, value < 0 ? type->lowest : type->highest});
  } else {
    element_check(L, index, type, zero, "zero");
  }
}

static int scan(lua_State *L) {
  const Buffer *source = bind_check_buffer(L, 1);
  lua_settop(L, 2);
  options_check(L, 2, (const char *[]){"exclusive", "op", "zero", NULL});
  ScanOptions options = {.exclusive = option_boolean(L, 2, "exclusive", false)};
  int op = option_push(L, 2, "op") ? lua_gettop(L) : 0, start = option_push(L, 2, "zero") ? lua_gettop(L) : 0;
  bool is_logical = source->type == TYPE_BOOL && op && start && lua_isboolean(L, start);
  const ElementType *type = source->type->bytes == 1 && !is_logical ? TYPE_INT : source->type;
  _Alignas(double) char zero[ELEMENT_MAX_BYTES] = {0};
  if (start) {
    op ? check_op_zero(L, start, type, zero) : element_check(L, start, type, zero, "zero");
    options.zero = zero;
  }
  if (op) {
    if (!lua_isfunction(L, op)) bind_error(L, "op must be a function, got %s", bind_type_name(L, op));
    if (options.exclusive && !start) bind_error(L, "an exclusive scan with op needs zero, its first result");
    const ElementType *sum = scan_op_type(type);
    options.op = kernel_functions_compile(L, &(FunctionRequest){op, "scan_op", sum, {sum, sum}}, 1);
  }
  Where where;
  if (type->whole || op) {
    where = bind_where(L);
    options.where = where.text;
  }
  Buffer *result = bind_push_new_buffer(L, type, source->shape);
  bind_ensure(L, scan_buffer(result, bind_check_buffer(L, 1), &options));
  return 1;
}

static int sort(lua_State *L) {
  SortColumns source = {bind_check_buffer(L, 1), lua_isnoneornil(L, 2) ? NULL : bind_check_buffer(L, 2)};
  if (source.keys->type->components > 1) {
    bind_error(L, "%s keys have no order: sort by a buffer of numbers, with these as its values",
               source.keys->type->name);
  }
  if (source.values && source.values->size != source.keys->size) {
    bind_error(L, "there are %" PRId64 " keys and %" PRId64 " values", source.keys->size, source.values->size);
  }
  SortColumns sorted = {push_like(L, source.keys)};
  if (source.values) sorted.values = push_like(L, source.values);
  bind_ensure(L, sort_columns(sorted, source));
  return source.values ? 2 : 1;
}

static int filter(lua_State *L) {
  Buffer *source = bind_check_buffer(L, 1);
  luaL_checktype(L, 2, LUA_TFUNCTION);
  bind_expect_bytes(L, (int64_t)buffer_bytes(source));
  const UserCode *test =
      kernel_functions_compile(L, &(FunctionRequest){2, "filter_keeps", TYPE_BOOL, {source->type}}, 1);
  BufferBox *box = class_new(L, &buffer_class, sizeof *box, 1);
  box->buffer = filter_buffer(source, test);
  bind_ensure(L, box->buffer);
  return 1;
}

static int transpose(lua_State *L) {
  Buffer *source = bind_check_buffer(L, 1);
  Shape shape = source->shape;
  if (shape.rank != 2) {
    bind_error(L, "gpu.transpose needs a buffer of {rows, columns}, got one of shape %s", shape_text(shape).text);
  }
  Buffer *result = bind_push_new_buffer(L, source->type, shape_grid(shape.extent[1], shape.extent[0]));
  bind_ensure(L, transpose_buffer(result, source));
  return 1;
}

void bind_open_arrays(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"scan", scan}, {"sort", sort}, {"filter", filter}, {"transpose", transpose}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
