#include "bind/reduce_axes.h"

#include "bind/kernel_options.h"
#include "kernel/slots.h"
#include "kernel/split.h"
#include "ops/convert.h"
#include "values/buffer.h"
#include "values/list.h"

bool kernel_reduces_on_device(lua_State *L, const KernelCall *call) {
  bool has_either = option_push(L, call->options, "axis") || option_push(L, call->options, "out");
  lua_pop(L, has_either);
  return has_either;
}

// Returns a bit for each axis, or 0 if the option is absent.
static unsigned read_axes(lua_State *L, const KernelCall *call) {
  if (!option_push(L, call->options, "axis")) return 0;
  if (call->key.mode == MODE_REDUCE && lua_istable(L, -1))
    bind_error(L, "gpu.reduce folds in order, so its axis is one number and no list");
  return bind_check_axes(L, lua_gettop(L), call->shape);
}

void kernel_read_axes(lua_State *L, KernelCall *call) {
  unsigned axes = call->axes = read_axes(L, call);
  if (__builtin_popcount(axes) != 1 || !lua_isfunction(L, call->arguments[0])) return;
  int axis = __builtin_ctz(axes);
  if (call->shape.extent[axis] <= INT32_MAX) call->key.axis = axis + 1;
}

static Shape shape_without(Shape shape, unsigned axes) {
  Shape rest = {0};
  for (int d = 0; d < shape.rank; d++) {
    if (!(axes >> d & 1)) rest.extent[rest.rank++] = shape.extent[d];
  }
  return rest.rank ? rest : shape_flat(1);
}

static void check_extreme_lines(lua_State *L, const KernelCall *call, unsigned axes, bool has_positions) {
  for (int d = 0; d < call->shape.rank; d++) {
    int64_t length = axes >> d & 1 ? call->shape.extent[d] : 1;
    if (length == 0 || (has_positions && length > INT32_MAX)) {
      bind_error(L, "%s: axis %d of the shape %s is %s", call->title, d + 1, shape_text(call->shape).text,
                 length ? "too long for int positions" : "empty, so there is nothing to choose from");
    }
  }
}

// `type` is the result's own.
static Buffer *check_out(lua_State *L, int index, Shape shape, const ElementType *type) {
  Buffer *out = bind_test_buffer(L, index);
  if (!out) bind_error(L, "the option 'out' must be a buffer or a list of buffers, got %s", bind_type_name(L, index));
  if (!shape_equal(out->shape, shape) && !(out->size == 1 && shape_size(shape) == 1)) {
    bind_error(L, "'out' has the shape %s, and the result's is %s", shape_text(out->shape).text,
               shape_text(shape).text);
  }
  if (out->type->components != type->components || (out->type == TYPE_BOOL) != (type == TYPE_BOOL))
    bind_error(L, "'out' holds %s values, and the result is %s", out->type->name, type->name);
  return out;
}

// The kernel may read `out`, so the results go to new buffers first.
static void move_to_out(lua_State *L, int index, Buffer *result) {
  Buffer *out = bind_check_buffer(L, index);
  if (out->type == result->type) {
    buffer_swap(out, result);
  } else {
    bind_ensure(L, convert_buffer(out, result));
  }
  buffer_discard(result);
  bind_write_back(L, index);
}

int kernel_reduce_on_device(lua_State *L, const KernelCall *call, int zero) {
  Reducer *reducer = &call->kernel->reducer;
  bind_reserve(L, 2 * KERNEL_MAX_RESULTS + LUA_MINSTACK);
  unsigned given = call->axes;
  AxisReduction job = {call->shape, given ? given : (1U << call->shape.rank) - 1};
  bool is_extreme = call->key.mode == MODE_MIN || call->key.mode == MODE_MAX;
  bool has_positions = is_extreme && __builtin_popcount(given) == 1;
  if (is_extreme) check_extreme_lines(L, call, job.axes, has_positions);
  job.result_count = call->kernel->result_count + has_positions;
  _Alignas(double) char start[ELEMENT_MAX_BYTES] = {0};
  if (zero) {
    element_check(L, zero, reducer_result_type(reducer, 0), start, "gpu.reduce's zero");
    job.zero = start;
  }
  int outs = lua_gettop(L) + 1, out_count = kernel_push_items(L, call->options, "out");
  if (out_count && out_count != job.result_count && out_count != call->kernel->result_count)
    bind_error(L, "'out' lists %d buffer(s), and %s gives %d here", out_count, call->title, job.result_count);
  Shape shape = shape_without(call->shape, job.axes);
  for (int i = 0; i < job.result_count; i++) {
    const ElementType *type = has_positions && i == 1 ? TYPE_INT : reducer_result_type(reducer, i);
    const Buffer *out = i < out_count ? check_out(L, outs + i, shape, type) : NULL;
    for (int other = 0; out && other < i; other++) {
      if (bind_test_buffer(L, outs + other) == out) bind_error(L, "'out' lists the same buffer twice");
    }
    bool keeps_digits = out && call->key.mode == MODE_SUM && !type->whole && out->type->scalar == SCALAR_DOUBLE;
    job.results[i] = bind_push_new_buffer(L, keeps_digits ? out->type : type, shape);
  }
  int results = outs + out_count;
  KernelCode code = kernel_code(L, call);
  bool ok = call->key.is_split ? kernel_reduce_split(call, &code.user, &job) : reducer_along(reducer, &code.user, &job);
  kernel_view_source(L, call, reducer->last_program);
  kernel_finish(L, call, ok);
  for (int i = 0; i < out_count; i++) {
    move_to_out(L, outs + i, job.results[i]);
    lua_copy(L, outs + i, results + i);
  }
  return job.result_count;
}
