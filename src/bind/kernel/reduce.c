// gpu.sum, gpu.min, gpu.max and gpu.reduce.
#include "bind/buffer.h"
#include "bind/kernel/kernel.h"
#include "bind/list.h"
#include "bind/vector.h"
#include "device/device.h"

// From `first` on, the arguments are (buffer [, options]) or (shape, fn [, options]). Returns the number of cells.
static int64_t begin(lua_State *L, KernelCall *call, int first, Captured *captured) {
  static const char *const options[] = {"precision", "seed", "viewSource", NULL};
  lua_settop(L, first + 2);
  const Buffer *buffer = bind_test_buffer(L, first);
  if (buffer ? lua_isfunction(L, first + 1) : lua_isnil(L, first + 1)) {
    bind_error(L, "%s takes a buffer, or a shape and a function; got %s and %s", call->title, bind_type_name(L, first),
               bind_type_name(L, first + 1));
  }
  call->shape = buffer ? buffer->shape : bind_check_shape(L, first);
  call->arguments[0] = buffer ? first : first + 1;
  call->options = call->arguments[0] + 1;
  if (!buffer) kernel_check_function(L, first + 1, call->title);
  options_check(L, call->options, options);
  kernel_read_precision(L, call);
  kernel_select(L, call, captured);
  kernel_view_source(L, call);
  kernel_prepare(L, call);
  return shape_size(call->shape);
}

static Kernel *fold(lua_State *L, KernelCall *call, Reduction *result) {
  Captured captured[KERNEL_MAX_INPUTS];
  call->argument_count = 1;
  int64_t count = begin(L, call, 1, captured);
  kernel_apply(L, call, call->kernel->program, REDUCE_SLOT_COUNT);
  kernel_finish(L, call, reducer_fold(&call->kernel->reducer, count, result));
  call->captured = NULL;
  return call->kernel;
}

static int sum(lua_State *L) {
  Reduction result;
  const Kernel *kernel = fold(L, &(KernelCall){.title = "gpu.sum", .key.mode = MODE_SUM}, &result);
  const Lane *lane = result.lanes;
  for (int i = 0; i < kernel->result_count; i++) {
    const ElementType *type = kernel->results[i];
    if (type->whole) {
      lua_pushinteger(L, lane++->whole);
    } else if (type->components == 1) {
      lua_pushnumber(L, lane++->real);
    } else {
      Vector *vector = vector_push(L, type->components);
      for (int c = 0; c < type->components; c++) vector->components[c] = lane++->real;
    }
  }
  return kernel->result_count;
}

static int extreme(lua_State *L, KernelCall *call) {
  Reduction result;
  const ElementType *type = fold(L, call, &result)->results[0];
  const Lane *best = &result.lanes[0];
  if (result.position < 0) {
    lua_pushnil(L);
    return 1;
  }
  if (type->whole) {
    lua_pushinteger(L, type == TYPE_LONG ? best->whole : (lua_Integer)best->real);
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

static int min(lua_State *L) { return extreme(L, &(KernelCall){.title = "gpu.min", .key.mode = MODE_MIN}); }

static int max(lua_State *L) { return extreme(L, &(KernelCall){.title = "gpu.max", .key.mode = MODE_MAX}); }

// Folds the next range into the value at index 2, with the user's own function.
static bool reduce_range(lua_State *L, const KernelCall *call, int64_t *first, int64_t count) {
  Kernel *kernel = call->kernel;
  int64_t sets;
  BufferBox *box = class_new(L, &buffer_class, sizeof *box, 1);
  lua_toclose(L, -1);
  // The function may run kernels of its own, this one included.
  kernel_apply(L, call, kernel->program, REDUCE_SLOT_COUNT);
  box->buffer = reducer_run(&kernel->reducer, first, count, &sets);
  if (!box->buffer) return false;
  for (int64_t set = 0; set < sets; set++) {
    const Lane *lanes = buffer_read(box->buffer);
    bind_ensure(L, lanes);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    element_push(L, kernel->results[0], lanes[set].element, 0);
    lua_call(L, 2, 1);
    lua_replace(L, 2);
  }
  lua_pop(L, 1);
  return true;
}

static int reduce(lua_State *L) {
  Captured captured[KERNEL_MAX_INPUTS];
  KernelCall call = {.title = "gpu.reduce", .key.mode = MODE_REDUCE, .argument_count = 2, .arguments = {[1] = 1}};
  kernel_check_function(L, 1, call.title);
  if (lua_type(L, 2) != LUA_TNUMBER && !lua_isboolean(L, 2) && !class_test(L, 2, &vector_class)) {
    bind_error(L, "gpu.reduce's zero must be a number, a boolean or a vector, got %s", bind_type_name(L, 2));
  }
  call.key.has_float_zero = lua_type(L, 2) == LUA_TNUMBER && !lua_isinteger(L, 2);
  int64_t count = begin(L, &call, 3, captured), first = 0;
  bool ok = count > 0 || device_sync();
  while (ok && first < count) ok = reduce_range(L, &call, &first, count);
  kernel_finish(L, &call, ok);
  lua_pushvalue(L, 2);
  return 1;
}

void kernel_open_reductions(lua_State *L) {
  luaL_setfuncs(L, (const luaL_Reg[]){{"sum", sum}, {"min", min}, {"max", max}, {"reduce", reduce}, {NULL, NULL}}, 0);
}
