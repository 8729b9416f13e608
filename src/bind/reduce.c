#include "bind/reduce.h"

#include <math.h>

#include "base/memory.h"
#include "bind/kernel_options.h"
#include "bind/openers.h"
#include "bind/operators.h"
#include "bind/records.h"
#include "bind/reduce_axes.h"
#include "device/device.h"
#include "kernel/cache.h"
#include "kernel/slots.h"
#include "kernel/split.h"
#include "ops/associative.h"
#include "values/buffer.h"
#include "values/list.h"
#include "values/vector.h"

static void select_kernel(lua_State *L, KernelCall *call, Captured *captured) {
  options_check(L, call->options,
                (const char *const[]){"axis", "out", "precision", "depth", "seed", "viewSource", NULL});
  kernel_read_axes(L, call);
  kernel_read_precision(L, call);
  kernel_select(L, call, captured);
  kernel_prepare(L, call);
  if (call->key.is_split) kernel_agree_on_split(L, call, kernel_reduces_on_device(L, call));
}

// From `first` on, the arguments are (buffer [, options]) or (shape, fn [, options]).
static void begin(lua_State *L, KernelCall *call, int first, Captured *captured) {
  lua_settop(L, first + 2);
  bind_replace_row(L, first);
  const Buffer *buffer = bind_test_buffer(L, first);
  if (records_test(L, first))
    bind_error(L, "%s takes one field of a buffer of records, such as p.fields.x", call->title);
  if (buffer ? lua_isfunction(L, first + 1) : lua_isnil(L, first + 1)) {
    bind_error(L, "%s takes a buffer, or a shape and a function; got %s and %s", call->title, bind_type_name(L, first),
               bind_type_name(L, first + 1));
  }
  if (buffer && !lua_isnil(L, first + 1) && !lua_istable(L, first + 1)) {
    bind_error(
        L, "%s: options must be a table such as { axis = 1 }, got %s%s", call->title, bind_type_name(L, first + 1),
        call->key.mode == MODE_MIN || call->key.mode == MODE_MAX ? "; gpu.math.min and max compare cell by cell" : "");
  }
  call->shape = buffer ? buffer->shape : bind_check_shape(L, first);
  call->arguments[0] = buffer ? first : first + 1;
  call->options = call->arguments[0] + 1;
  if (!buffer) bind_check_function(L, first + 1, call->title);
  select_kernel(L, call, captured);
}

static Reduction fold(lua_State *L, const KernelCall *call) {
  Reduction result;
  Reducer *reducer = &call->kernel->reducer;
  KernelCode code = kernel_code(L, call);
  bool ok = call->key.is_split ? kernel_fold_split(call, &code.user, &result)
                               : reducer_fold(reducer, &code.user, shape_size(call->shape), &result);
  kernel_view_source(L, call, reducer->last_program);
  kernel_finish(L, call, ok);
  return result;
}

static int push_sums(lua_State *L, const KernelCall *call) {
  if (kernel_reduces_on_device(L, call)) return kernel_reduce_on_device(L, call, 0);
  const Kernel *kernel = call->kernel;
  Reduction result = fold(L, call);
  const Number *lane = result.lanes;
  for (int i = 0; i < kernel->result_count; i++) {
    const ElementType *type = kernel->results[i];
    if (type->whole) {
      lua_pushinteger(L, lane++->integer);
    } else if (type->components == 1) {
      lua_pushnumber(L, lane++->real);
    } else {
      Vector *vector = vector_push(L, type->components);
      for (int c = 0; c < type->components; c++) vector->components[c] = lane++->real;
    }
  }
  return kernel->result_count;
}

static bool is_buffer(lua_State *L, int index) {
  return class_test(L, index, &buffer_class) || class_test(L, index, &buffer_row_class);
}

// Its upvalue is gpu.dot for vectors.
static int dot(lua_State *L) {
  if (!is_buffer(L, 1) && !is_buffer(L, 2)) return lua_tocfunction(L, lua_upvalueindex(1))(L);
  Captured captured[KERNEL_MAX_INPUTS];
  KernelCall call = {.title = "gpu.dot", .key = {MODE_SUM, .operation = "dot"}, .options = 3, .argument_count = 2};
  lua_settop(L, call.options);
  const Buffer *a = bind_check_buffer(L, 1), *b = bind_check_buffer(L, 2);
  if (!shape_equal(a->shape, b->shape) || a->type->components != b->type->components) {
    bind_error(L,
               "gpu.dot needs buffers of the same shape and width, got %s %s and %s %s; gpu.matmul multiplies matrices",
               a->type->name, shape_text(a->shape).text, b->type->name, shape_text(b->shape).text);
  }
  kernel_read_operands(L, &call);
  select_kernel(L, &call, captured);
  return push_sums(L, &call);
}

static int push_extreme(lua_State *L, const KernelCall *call) {
  if (kernel_reduces_on_device(L, call)) return kernel_reduce_on_device(L, call, 0);
  const ElementType *type = call->kernel->results[0];
  Reduction result = fold(L, call);
  const Number *best = &result.lanes[0];
  if (result.position < 0) {
    lua_pushnil(L);
    return 1;
  }
  if (type->whole) {
    lua_pushinteger(L, best->integer);
  } else {
    lua_pushnumber(L, best->real);
  }
  int64_t stride = shape_size(call->shape);
  for (int axis = 0; axis < call->shape.rank; axis++) {
    stride /= call->shape.extent[axis];
    lua_pushinteger(L, result.position / stride % call->shape.extent[axis] + 1);
  }
  return 1 + call->shape.rank;
}

int kernel_reduce(lua_State *L, KernelCall *call) {
  Captured captured[KERNEL_MAX_INPUTS];
  call->argument_count = 1;
  begin(L, call, 1, captured);
  return call->key.mode == MODE_SUM ? push_sums(L, call) : push_extreme(L, call);
}

static int sum(lua_State *L) { return kernel_reduce(L, &(KernelCall){.title = "gpu.sum", .key.mode = MODE_SUM}); }

static int min(lua_State *L) { return kernel_reduce(L, &(KernelCall){.title = "gpu.min", .key.mode = MODE_MIN}); }

static int max(lua_State *L) { return kernel_reduce(L, &(KernelCall){.title = "gpu.max", .key.mode = MODE_MAX}); }

enum { OP = 1, TOTAL = 2 };

// Pushes op(a, b), of two stack indices, and returns its index.
static int push_op(lua_State *L, int a, int b) {
  lua_pushvalue(L, OP);
  lua_pushvalue(L, a);
  lua_pushvalue(L, b);
  lua_call(L, 2, 1);
  return lua_gettop(L);
}

// A number stands for each of its components, and anything else for NaN.
static double component(lua_State *L, int index, int position) {
  const Vector *vector = class_test(L, index, &vector_class);
  if (vector) return position < vector->count ? vector->components[position] : 0;
  return lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : NAN;
}

enum { A = OP + 1, B, C, TYPE };

// Whether op's two groupings of A, B and C differ, by the rule of shaders/associative.glsl. If floats agree, `scale`
// gets the factor for a further trial.
static bool groupings_differ(lua_State *L, const ElementType *type, double *scale) {
  int ab = push_op(L, A, B), bc = push_op(L, B, C), left = push_op(L, ab, C), right = push_op(L, A, bc);
  if (lua_compare(L, left, right, LUA_OPEQ)) return false;
  if (type == TYPE_BOOL || (lua_isinteger(L, left) && lua_isinteger(L, right))) return true;
  const int involved[] = {A, B, C, ab, bc, left, right};
  double largest = 0, gap = 0;
  for (int k = 0; k < type->components; k++) {
    gap = fmax(gap, fabs(component(L, left, k) - component(L, right, k)));
    for (int i = 0; i < COUNT_OF(involved); i++) {
      double size = fabs(component(L, involved[i], k));
      largest = fmax(largest, isnan(size) ? INFINITY : size);
    }
  }
  *scale = associative_enlargement(gap, largest);
  return gap > associative_tolerance(type, largest);
}

// Takes op, three values and their ElementType, and returns whether the op is seen not to be associative.
static int fails_trial(lua_State *L) {
  const ElementType *type = lua_touserdata(L, TYPE);
  double scale = 1;
  bool differ = groupings_differ(L, type, &scale);
  if (!differ && scale > 1) {
    for (int index = A; index <= C; index++) {
      lua_pushvalue(L, index);
      lua_pushnumber(L, scale);
      lua_arith(L, LUA_OPMUL);
      lua_replace(L, index);
    }
    differ = groupings_differ(L, type, &scale);
  }
  lua_pushboolean(L, differ);
  return 1;
}

// The three need not be neighbours, so an op that refuses them has done no wrong.
static void try_op(lua_State *L, const ElementType *type, int a, int b, int c) {
  const int arguments[] = {OP, a, b, c};
  lua_pushcfunction(L, fails_trial);
  for (int i = 0; i < COUNT_OF(arguments); i++) lua_pushvalue(L, arguments[i]);
  lua_pushlightuserdata(L, (void *)type);
  if (lua_pcall(L, COUNT_OF(arguments) + 1, 1, 0) == LUA_OK && lua_toboolean(L, -1)) {
    bind_error(L, "gpu.reduce" NOT_ASSOCIATIVE ", such as a = %s, b = %s, c = %s", luaL_tolstring(L, a, NULL),
               luaL_tolstring(L, b, NULL), luaL_tolstring(L, c, NULL));
  }
  lua_pop(L, 1);
}

// Folds the totals of the next cells into TOTAL, with the user's own function.
static bool reduce_more(lua_State *L, const KernelCall *call, int64_t *first, int64_t count) {
  enum { MOST_TRIALS = 2 };
  Kernel *kernel = call->kernel;
  const ElementType *type = kernel->results[0];
  bind_reserve(L, LUA_MINSTACK);
  BufferBox *box = bind_push_box(L);
  int value = lua_gettop(L) + 1, trials = 0;
  lua_toclose(L, -1);
  KernelCode code = kernel_code(L, call);
  ReduceTotals totals;
  if (!reducer_run(&kernel->reducer, &code.user, first, count, &totals)) return false;
  box->buffer = totals.buffer;
  for (int64_t set = 0; set < REDUCE_SAMPLES + totals.sets; set++) {
    const void *values = buffer_read(totals.buffer);
    bind_ensure(L, values);
    element_push(L, type, values, (size_t)set);
    int next = push_op(L, TOTAL, value);
    // A value that changes nothing would show nothing.
    if (trials < MOST_TRIALS && !lua_rawequal(L, TOTAL, next)) {
      try_op(L, type, TOTAL, TOTAL, value);
      try_op(L, type, TOTAL, value, value);
      trials++;
    }
    if (set >= REDUCE_SAMPLES) lua_copy(L, next, TOTAL);
    lua_pop(L, 2);
  }
  lua_pop(L, 1);
  return true;
}

static int reduce(lua_State *L) {
  Captured captured[KERNEL_MAX_INPUTS];
  KernelCall call = {.title = "gpu.reduce", .key.mode = MODE_REDUCE, .argument_count = 2, .arguments = {[1] = 1}};
  bind_check_function(L, 1, call.title);
  if (lua_type(L, 2) != LUA_TNUMBER && !lua_isboolean(L, 2) && !class_test(L, 2, &vector_class)) {
    bind_error(L, "gpu.reduce's zero must be a number, a boolean or a vector, got %s", bind_type_name(L, 2));
  }
  call.key.has_float_zero = lua_type(L, 2) == LUA_TNUMBER && !lua_isinteger(L, 2);
  call.key.has_long_zero = lua_isinteger(L, 2) && lua_tointeger(L, 2) != (int32_t)lua_tointeger(L, 2);
  begin(L, &call, 3, captured);
  if (kernel_reduces_on_device(L, &call)) return kernel_reduce_on_device(L, &call, TOTAL);
  int64_t count = shape_size(call.shape), first = 0;
  bool ok = count > 0 || device_sync();
  while (ok && first < count) ok = reduce_more(L, &call, &first, count);
  kernel_view_source(L, &call, call.kernel->reducer.last_program);
  kernel_finish(L, &call, ok);
  lua_pushvalue(L, TOTAL);
  return 1;
}

void bind_open_reductions(lua_State *L) {
  luaL_setfuncs(L, (const luaL_Reg[]){{"sum", sum}, {"min", min}, {"max", max}, {"reduce", reduce}, {NULL, NULL}}, 0);
  lua_getfield(L, -1, "dot");
  lua_pushcclosure(L, dot, 1);
  lua_setfield(L, -2, "dot");
}
