#include "bind/map.h"

#include <inttypes.h>
#include <sys/param.h>

#include "bind/draw.h"
#include "bind/kernel_options.h"
#include "bind/openers.h"
#include "bind/records.h"
#include "device/device.h"
#include "device/dispatch.h"
#include "kernel/cache.h"
#include "kernel/slots.h"
#include "values/buffer.h"

enum { SHAPE = 1, FUNCTION, OPTIONS, OUTS };

// Leaves the buffers of `out` on the stack, from OUTS on.
static void read_outs(lua_State *L, KernelCall *call) {
  KernelKey *key = &call->key;
  key->result_count = kernel_push_items(L, OPTIONS, "out");
  key->types_are_outs = key->result_count > 0;
  for (int i = 0; i < key->result_count; i++) {
    Buffer *out = call->outputs[i] = bind_test_buffer(L, OUTS + i);
    if (!out)
      bind_error(L, "the option 'out' must be a buffer or a list of buffers, got %s", bind_type_name(L, OUTS + i));
    if (!shape_equal(out->shape, call->shape)) {
      bind_error(L, "'out' has the shape %s, and the map's is %s", shape_text(out->shape).text,
                 shape_text(call->shape).text);
    }
    for (int other = 0; other < i; other++) {
      if (call->outputs[other] == out) bind_error(L, "'out' lists the same buffer twice");
    }
    key->results[i] = out->type;
  }
}

// A lone type is that of every result.
static void read_types(lua_State *L, KernelKey *key) {
  int top = lua_gettop(L), count = kernel_push_items(L, OPTIONS, "type");
  if (count > 1 && key->types_are_outs && count != key->result_count) {
    bind_error(L, "'type' lists %d types, and 'out' %" PRId64 " buffers", count, key->result_count);
  }
  for (int i = 0; count > 0 && i < (key->types_are_outs ? key->result_count : count); i++) {
    int index = top + 1 + (count > 1 ? i : 0);
    bind_check_string(L, index, "the option 'type'");
    const ElementType *type = bind_check_type(L, index, NULL);
    if (!key->types_are_outs) {
      *(count > 1 ? &key->results[i] : &key->every_result) = type;
    } else if (type != key->results[i]) {
      bind_error(L, "'type' is %s, and 'out' holds %s values", type->name, key->results[i]->name);
    }
  }
  lua_settop(L, top);
}

static void read_group(lua_State *L, KernelCall *call) {
  if (!option_push(L, OPTIONS, "group")) return;
  Shape group = bind_check_shape(L, lua_gettop(L));
  bool divides = group.rank == call->shape.rank;
  for (int axis = 0; divides && axis < group.rank; axis++) {
    divides = group.extent[axis] > 0 && call->shape.extent[axis] % group.extent[axis] == 0;
    call->key.group[axis] = group.extent[axis];
  }
  if (!divides) {
    bind_error(L, "the group %s must divide the shape %s in every dimension", shape_text(group).text,
               shape_text(call->shape).text);
  }
  bind_ensure(L, device_open());
  if (shape_size(group) > device_info()->group_size) {
    bind_error(L, "the group %s is too large: this device's limit is %d indices", shape_text(group).text,
               device_info()->group_size);
  }
  lua_pop(L, 1);
}

static void read_races(lua_State *L, KernelCall *call) {
  if (!option_push(L, OPTIONS, "races")) return;
  call->key.allows_races = bind_check_choice(L, -1, "races", (const char *const[]){"check", "allow", NULL});
  lua_pop(L, 1);
}

static void select_kernel(lua_State *L, KernelCall *call, const char *const *options, Captured *captured) {
  lua_settop(L, OPTIONS);
  call->shape = bind_check_shape(L, SHAPE);
  bind_check_function(L, FUNCTION, call->title);
  call->argument_count = 1;
  call->arguments[0] = FUNCTION;
  int given = options_check(L, OPTIONS, options);
  if (given > 0) read_outs(L, call);
  // A loop of small steps passes `out` alone, and looking for the others would be a tenth of its time.
  call->options = given > call->key.types_are_outs ? OPTIONS : 0;
  if (call->options) {
    read_types(L, &call->key);
    read_group(L, call);
    read_races(L, call);
    kernel_read_precision(L, call);
  }
  kernel_select(L, call, captured);
  kernel_view_source(L, call, call->kernel->program);
}

int kernel_run_map(lua_State *L, KernelCall *call, int outs) {
  const Kernel *kernel = call->kernel;
  kernel_prepare(L, call);
  for (int i = 0; i < kernel->result_count; i++) {
    if (call->outputs[i]) {
      lua_pushvalue(L, outs + i);
    } else {
      call->outputs[i] = bind_push_new_buffer(L, kernel->results[i], call->shape);
    }
  }
  kernel_apply(L, call, kernel->program, 0);
  kernel_finish(L, call, program_run_cells(kernel->program, shape_size(call->shape)));
  for (int i = 0; call->key.types_are_outs && i < kernel->result_count; i++) bind_write_back(L, outs + i);
  return kernel->result_count;
}

static int map(lua_State *L) {
  Captured captured[KERNEL_MAX_INPUTS];
  KernelCall call = {.title = "gpu.map", .key.mode = MODE_MAP};
  select_kernel(L, &call, (const char *const[]){"out", "type", "precision", "depth", "seed", "viewSource", NULL},
                captured);
  bool has_fields = records_are_returned(L, call.anchor, OPTIONS);
  int count = kernel_run_map(L, &call, OUTS);
  return has_fields ? records_from_results(L, call.anchor, OPTIONS, count) : count;
}

// Such a kernel takes the range's first cell for the number of its first group.
static bool run_groups(const Kernel *kernel, int64_t groups) {
  int64_t together = kernel->groups_at_once ? kernel->groups_at_once : groups;
  for (int64_t first = 0; first < groups; first += together) {
    if (!program_run_range(kernel->program, first, 0, MIN(together, groups - first))) return false;
  }
  return true;
}

static int each(lua_State *L) {
  Captured captured[KERNEL_MAX_INPUTS];
  KernelCall call = {.title = "gpu.each", .key.mode = MODE_EACH};
  select_kernel(L, &call, (const char *const[]){"group", "races", "precision", "depth", "seed", "viewSource", NULL},
                captured);
  const Kernel *kernel = call.kernel;
  int64_t count = shape_size(call.shape);
  kernel_prepare(L, &call);
  kernel_apply(L, &call, kernel->program, 0);
  kernel_finish(L, &call,
                kernel->in_groups ? run_groups(kernel, count / kernel->group_size)
                                  : program_run_cells(kernel->program, count));
  return 0;
}

static int source(lua_State *L) {
  if (lua_isfunction(L, OPTIONS)) return kernel_draw_source(L);
  Captured captured[KERNEL_MAX_INPUTS];
  KernelCall call = {.title = "gpu.source", .key.mode = MODE_EITHER};
  select_kernel(
      L, &call,
      (const char *const[]){"out", "type", "group", "races", "precision", "depth", "seed", "viewSource", NULL},
      captured);
  lua_pushstring(L, program_glsl(call.kernel->program));
  return 1;
}

void bind_open_map(lua_State *L) {
  luaL_setfuncs(L, (const luaL_Reg[]){{"map", map}, {"each", each}, {"source", source}, {NULL, NULL}}, 0);
}
