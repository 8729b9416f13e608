#include "bind/operators.h"

#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "bind/map.h"
#include "bind/openers.h"
#include "device/info.h"
#include "kernel/cache.h"
#include "kernel/inputs.h"
#include "values/buffer.h"
#include "values/loader.h"
#include "values/matrix.h"
#include "values/vector.h"

static void broadcast(lua_State *L, const char *title, Shape *shape, Shape other) {
  if (shape_broadcast(shape, other)) return;
  bind_error(L, "%s: the shapes %s and %s do not broadcast: from the last axis back, lengths must be equal or 1", title,
             shape_text(*shape).text, shape_text(other).text);
}

// native.broadcast(title, a, b): the shape that both stretch to.
static int native_broadcast(lua_State *L) {
  Shape shape = bind_check_shape(L, 2);
  broadcast(L, bind_check_string(L, 1, "the title"), &shape, bind_check_shape(L, 3));
  bind_push_shape(L, shape);
  return 1;
}

static void replace_by_four_copies(lua_State *L, int index, Buffer *buffer) {
  Buffer *copies = bind_push_new_buffer(L, buffer->type, shape_flat(4 * buffer->size));
  for (int k = 0; k < 4; k++) bind_ensure(L, buffer_copy(copies, k * buffer->size, buffer, 0, buffer->size));
  lua_replace(L, index);
}

// Four neighbouring cells can share one load of an operand that has the last axes of the shape, as a row does.
static Stretch choose_stretch(lua_State *L, int index, Shape shape) {
  enum { FEW_CELLS = 1 << 16, REPEATS_WORTH_COPIES = 16 };
  Buffer *buffer = bind_check_buffer(L, index);
  int64_t cells = shape_size(shape), spanned = 1;
  if (cells < FEW_CELLS || cells > INT32_MAX || !buffer->type->glsl_quad) return STRETCH_BY_AXES;
  for (int d = buffer->shape.rank, axis = shape.rank; d > 0 && buffer->shape.extent[--d] == shape.extent[--axis];)
    spanned *= shape.extent[axis];
  if (spanned < buffer->size) return STRETCH_BY_AXES;
  if (buffer->size % 4 == 0) return STRETCH_IN_FOURS;
  // Copies cost a GPU more launches than its cached loads are worth.
  if (!device_tuning()->maps_buffers || cells / buffer->size < REPEATS_WORTH_COPIES) return STRETCH_BY_AXES;
  replace_by_four_copies(L, index, buffer);
  return STRETCH_IN_FOURS;
}

void kernel_read_operands(lua_State *L, KernelCall *call) {
  const Buffer *buffers[COUNT_OF(call->key.stretches)];
  for (int i = 0; i < call->argument_count; i++) {
    int index = call->arguments[i] = i + 1;
    bind_replace_row(L, index);
    const Buffer *buffer = buffers[i] = bind_test_buffer(L, index);
    if (!buffer && lua_type(L, index) != LUA_TNUMBER && !class_test(L, index, &vector_class) &&
        !matrix_test(L, index)) {
      bind_error(L, "%s: the operand must be a buffer, a number or a vector, got %s", call->title,
                 bind_type_name(L, index));
    }
    if (buffer) broadcast(L, call->title, &call->shape, buffer->shape);
  }
  if (!call->shape.rank) bind_check_buffer(L, 1);
  for (int i = 0; i < call->argument_count; i++) {
    if (buffers[i] && buffers[i]->size < shape_size(call->shape))
      call->key.stretches[i] = choose_stretch(L, i + 1, call->shape);
  }
}

// Runs the call's operation on each cell.
static int run_operation(lua_State *L, KernelCall *call) {
  Captured captured[KERNEL_MAX_INPUTS];
  lua_settop(L, call->argument_count);
  call->key.mode = MODE_MAP;
  kernel_read_operands(L, call);
  bool is_whole = true;
  for (int index = 1; index <= call->argument_count; index++) {
    const Buffer *buffer = bind_test_buffer(L, index);
    is_whole &= buffer ? buffer->type->whole : lua_isinteger(L, index);
  }
  // A whole result may not fit. That is raised later, so each line of the script has a kernel that names it.
  char title[sizeof(Where) + 64];
  KernelCall own = *call;
  if (is_whole) {
    own.key.line = hash_bytes(0, title, (size_t)snprintf(title, sizeof title, "%s: %s", bind_where(L).text, own.title));
    own.title = title;
  }
  kernel_select(L, &own, captured);
  return kernel_run_map(L, &own, 0);
}

static const struct Operator {
  const char *event, *name, *title;
  int operands;
} operators[] = {{"__add", "add", "buffer + operand", 2},    {"__sub", "sub", "buffer - operand", 2},
                 {"__mul", "mul", "buffer * operand", 2},    {"__div", "div", "buffer / operand", 2},
                 {"__pow", "pow", "buffer ^ operand", 2},    {"__mod", "mod", "buffer % operand", 2},
                 {"__idiv", "idiv", "buffer // operand", 2}, {"__unm", "unm", "-buffer", 1}};

static int operate(lua_State *L) {
  const struct Operator *operation = lua_touserdata(L, lua_upvalueindex(1));
  KernelCall call = {
      .title = operation->title, .key.operation = operation->name, .argument_count = operation->operands};
  // The commonest powers get kernels of their own, which take no logarithm.
  double exponent = strcmp(operation->name, "pow") == 0 && lua_type(L, 2) == LUA_TNUMBER ? lua_tonumber(L, 2) : 0;
  if (exponent == 2 || exponent == 0.5) {
    call.key.operation = exponent == 2 ? "square" : "root";
    call.argument_count = 1;
  }
  return run_operation(L, &call);
}

// Lua would make one boolean of any result.
static int refuse_comparison(lua_State *L) {
  bind_error(L, "a buffer cannot be compared: make a mask with gpu.map(#a, function(i) return a[i] > 0 end), or "
                "select with gpu.filter");
}

void bind_open_operators(lua_State *L) {
  const Class *classes[] = {&buffer_class, &buffer_row_class};
  for (int k = 0; k < COUNT_OF(classes); k++) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, classes[k]);
    for (int i = 0; i < COUNT_OF(operators); i++) {
      lua_pushlightuserdata(L, (void *)&operators[i]);
      lua_pushcclosure(L, operate, 1);
      lua_setfield(L, -2, operators[i].event);
    }
    luaL_setfuncs(L, (const luaL_Reg[]){{"__lt", refuse_comparison}, {"__le", refuse_comparison}, {NULL, NULL}}, 0);
    lua_pop(L, 1);
  }
  loader_require(L, "gpuhost.native");
  static const luaL_Reg natives[] = {{"broadcast", native_broadcast},
                                     {"describeList", kernel_describe_list},
                                     {"rowPart", kernel_row_part},
                                     {NULL, NULL}};
  luaL_setfuncs(L, natives, 0);
  lua_pop(L, 1);
}
