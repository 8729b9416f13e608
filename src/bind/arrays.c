// gpu.scan, gpu.sort, gpu.argsort, gpu.filter and gpu.transpose.
#include <inttypes.h>
#include <math.h>

#include "bind/openers.h"
#include "kernel/functions.h"
#include "ops/filter.h"
#include "ops/scan.h"
#include "ops/sort.h"
#include "ops/transpose.h"
#include "values/buffer.h"
#include "values/list.h"

static Buffer *push_like(lua_State *L, const Buffer *model) {
  return bind_push_new_buffer(L, model->type, model->shape);
}

// Without the option `axis`, all the elements are one line.
static Lines read_lines(lua_State *L, int options, const Buffer *buffer) {
  if (!option_push(L, options, "axis")) return (Lines){1, buffer->size, 1};
  return shape_lines(buffer->shape, bind_check_axis(L, -1, buffer->shape));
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
  if (lua_isfunction(L, 2)) bind_error(L, "gpu.scan takes its function as an option: write { op = f }");
  options_check(L, 2, (const char *[]){"axis", "exclusive", "op", "zero", NULL});
  Lines lines = read_lines(L, 2, source);
  ScanOptions options = {.exclusive = option_boolean(L, 2, "exclusive", false), .lines = &lines};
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
    options.op = kernel_functions_compile(L, &(FunctionRequest){op, "gh_op", sum, {sum, sum}}, 1);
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

static void refuse_comparison(lua_State *L, int index) {
  if (!lua_isfunction(L, index) && lua_type(L, index) != LUA_TSTRING) return;
  bind_error(L,
             "the order is not given by a %s: pass { descending = true }, or make keys with gpu.map and sort by them",
             bind_type_name(L, index));
}

static SortJob read_order(lua_State *L, int options, SortColumns source) {
  const Buffer *keys = source.keys;
  if (keys->type->components > 1)
    bind_error(L, "%s keys have no order: sort by a buffer of numbers, with these as its values", keys->type->name);
  lua_settop(L, options);
  refuse_comparison(L, options);
  options_check(L, options, (const char *[]){"axis", "descending", NULL});
  return (SortJob){.from = source,
                   .lines = read_lines(L, options, keys),
                   .descending = option_boolean(L, options, "descending", false)};
}

static int argsort(lua_State *L) {
  SortJob job = read_order(L, 2, (SortColumns){bind_check_buffer(L, 1)});
  job.to.values = bind_push_new_buffer(L, TYPE_INT, job.from.keys->shape);
  bind_ensure(L, sort_lines(job));
  return 1;
}

static int sort(lua_State *L) {
  // A list in second place is meant as values, and refused as such.
  bool has_options_only = lua_istable(L, 2) && lua_rawlen(L, 2) == 0 && lua_isnoneornil(L, 3);
  SortColumns source = {bind_check_buffer(L, 1)};
  refuse_comparison(L, 2);
  if (!has_options_only && !lua_isnoneornil(L, 2)) source.values = bind_check_buffer(L, 2);
  SortJob job = read_order(L, has_options_only ? 2 : 3, source);
  bool is_one_line = job.lines.length == source.keys->size;
  if (source.values && source.values->size != source.keys->size)
    bind_error(L, "there are %" PRId64 " keys and %" PRId64 " values", source.keys->size, source.values->size);
  if (source.values && !is_one_line && !shape_equal(source.values->shape, source.keys->shape)) {
    bind_error(L, "along an axis, the values need the keys' shape %s, and theirs is %s",
               shape_text(source.keys->shape).text, shape_text(source.values->shape).text);
  }
  job.to.keys = push_like(L, source.keys);
  if (source.values) job.to.values = push_like(L, source.values);
  bind_ensure(L, sort_lines(job));
  return source.values ? 2 : 1;
}

static int filter(lua_State *L) {
  Buffer *source = bind_check_buffer(L, 1);
  luaL_checktype(L, 2, LUA_TFUNCTION);
  bind_expect_bytes(L, (int64_t)buffer_bytes(source));
  const UserCode *test = kernel_functions_compile(
      L, &(FunctionRequest){2, "filter_keeps", TYPE_BOOL, {source->type, TYPE_INT}, .may_draw = true}, 1);
  BufferBox *box = bind_push_box(L);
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
  bind_ensure(L, transpose_buffer(result, source, source->shape.extent[0], source->shape.extent[1]));
  return 1;
}

void bind_open_arrays(lua_State *L) {
  static const luaL_Reg functions[] = {{"scan", scan},     {"sort", sort},           {"argsort", argsort},
                                       {"filter", filter}, {"transpose", transpose}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
