// Keeps translations, and asks the compiler for a new one when none fits a call.
#include <string.h>

#include "base/embedded.h"
#include "bind/kernel/kernel.h"
#include "bind/kernel/signature.h"
#include "bind/loader.h"
#include "device/device.h"

// The registry holds two tables from a call's key to its list of kernels, most recently used first. When the young one
// is full it becomes the old one, so what has not been used for two generations goes.
enum { GENERATION_KEYS = 256, KERNELS_PER_KEY = 32 };
static const char young, old;

static void set_type_names(lua_State *L, const ElementType *const *types, int count) {
  for (int i = 0; i < count && types[i]; i++) {
    lua_pushstring(L, types[i]->name);
    lua_rawseti(L, -2, i + 1);
  }
}

static void describe_device(lua_State *L) {
  const DeviceInfo *device = device_info();
  lua_newtable(L);
  field_set_boolean(L, "software", device_tuning()->cpu_arithmetic);
  field_set_boolean(L, "exactDivision", device_tuning()->exact_division);
  field_set_boolean(L, "pairsLightTurns", device_tuning()->pairs_light_turns);
  field_set_boolean(L, "fusesProducts", device_tuning()->fuses_products);
  field_set_boolean(L, "stagesLoops", device_tuning()->stages_loops);
  field_set_boolean(L, "nvidia", device->kind == DEVICE_NVIDIA);
  field_set_boolean(L, "llvmpipe", device->software);
  field_set_boolean(L, "capsLoops", device->caps_loops);
  field_set_boolean(L, "mesa", device->mesa);
  field_set_boolean(L, "int64", device->int64);
  field_set_boolean(L, "emulatedDoubles", device->emulated_doubles);
  field_set_boolean(L, "fusedMultiplyAdd", device->fused_multiply_add);
  field_set_integer(L, "sharedBytes", device->shared_bytes);
  field_set_integer(L, "groupSize", device->group_size);
  lua_setfield(L, -2, "device");
  lua_newtable(L);
  for (const ElementType *const *named = named_element_types; *named; named++) {
    const ElementType *type = *named;
    lua_newtable(L);
    field_set_string(L, "name", type->name);
    field_set_string(L, "glsl", type->glsl);
    field_set_string(L, "component", type->component->name);
    field_set_integer(L, "components", type->components);
    if (type->order) field_set_integer(L, "order", type->order);
    field_set_integer(L, "bytes", type->bytes);
    field_set_boolean(L, "whole", type->whole);
    field_set_integer(L, "lowest", type->lowest);
    field_set_integer(L, "highest", type->highest);
    lua_setfield(L, -2, type->name);
  }
  lua_setfield(L, -2, "types");
}

static void describe_options(lua_State *L, const KernelCall *call) {
  const KernelKey *key = &call->key;
  field_set_boolean(L, "double", key->is_double);
  if (key->depth) field_set_integer(L, "depth", key->depth);
  field_set_boolean(L, "floatZero", key->has_float_zero);
  field_set_boolean(L, "longZero", key->has_long_zero);
  field_set_boolean(L, "allowsRaces", key->allows_races);
  field_set_integer(L, "axis", key->axis);
  field_set_integer(L, "stretched", key->stretched);
  field_set_string(L, "operator", key->operation);
  bind_push_shape(L, call->shape);
  lua_setfield(L, -2, "shape");
  if (key->is_split) {
    bind_push_shape(L, shape_grid(call->share.first, call->share.end - call->share.first));
    lua_setfield(L, -2, "share");
  }
  if (key->group[0]) {
    Shape group = {call->shape.rank};
    memcpy(group.extent, key->group, sizeof group.extent);
    bind_push_shape(L, group);
    lua_setfield(L, -2, "group");
  }
  lua_newtable(L);
  set_type_names(L, key->results, KERNEL_MAX_RESULTS);
  field_set_string(L, "all", key->every_result ? key->every_result->name : NULL);
  field_set_string(L, "option", key->types_are_outs ? "out" : "type");
  lua_setfield(L, -2, "resultTypes");
  lua_newtable(L);
  for (int i = 0; call->functions && i < call->argument_count; i++) {
    lua_newtable(L);
    field_set_string(L, "name", call->functions[i].name);
    field_set_boolean(L, "mayDraw", call->functions[i].may_draw);
    field_set_boolean(L, "isScout", call->functions[i].is_scout);
    field_set_string(L, "result", call->functions[i].result->name);
    set_type_names(L, call->functions[i].parameters, FUNCTION_MAX_PARAMETERS);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "functions");
}

static int embedded(lua_State *L) {
  lua_pushstring(L, embedded_text(luaL_checkstring(L, 1)));
  return 1;
}

// Pushes a Request, as lua/gpuhost/compiler/translate.lua describes it.
static void push_request(lua_State *L, const KernelCall *call) {
  static const luaL_Reg services[] = {{"describe", kernel_describe},
                                      {"describeList", kernel_describe_list},
                                      {"rowPart", kernel_row_part},
                                      {"embedded", embedded},
                                      {NULL, NULL}};
  luaL_newlib(L, services);
  field_set_string(L, "mode", mode_names[call->key.mode]);
  field_set_string(L, "title", call->title);
  field_set_integer(L, "logWords", KERNEL_LOG_WORDS);
  loader_require(L, "gpuhost");
  lua_setfield(L, -2, "gpu");
  lua_newtable(L);
  for (int i = 0; i < call->argument_count; i++) {
    lua_pushvalue(L, call->arguments[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "arguments");
  describe_device(L);
  describe_options(L, call);
}

// Pushes a new kernel.
static Kernel *translate(lua_State *L, const KernelCall *call) {
  loader_require(L, "gpuhost.compiler.translate");
  lua_getfield(L, -1, "run");
  lua_remove(L, -2);
  push_request(L, call);
  lua_call(L, 1, 2);
  if (lua_isnil(L, -2)) bind_error(L, "%s", lua_tostring(L, -1));
  lua_pop(L, 1);
  Kernel *kernel = kernel_from_plan(L);
  lua_remove(L, -2);
  return kernel;
}

static int young_keys;

void kernels_age(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &young);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &old);
  lua_newtable(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &young);
  young_keys = 0;
}

// Pushes the list of kernels for a key.
static void push_kernels(lua_State *L, lua_Integer key) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &young) == LUA_TTABLE) {
    int found = lua_rawgeti(L, -1, key);
    lua_remove(L, found == LUA_TTABLE ? -2 : -1);
    if (found == LUA_TTABLE) return;
  }
  if (lua_isnil(L, -1) || young_keys++ == GENERATION_KEYS) {
    lua_pop(L, 1);
    kernels_age(L);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &young);
  }
  int table = lua_gettop(L);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &old) != LUA_TTABLE || lua_rawgeti(L, -1, key) != LUA_TTABLE) lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_rawseti(L, table, key);
  lua_replace(L, table);
  lua_settop(L, table);
}

// The kernel lies just above the list, and was at `position` in it.
static void move_to_front(lua_State *L, int list, int position) {
  if (position == 1 && lua_rawlen(L, list) > 0) return;
  for (; position > 1; position--) {
    lua_rawgeti(L, list, position - 1);
    lua_rawseti(L, list, position);
  }
  lua_pushvalue(L, list + 1);
  lua_rawseti(L, list, 1);
}

void kernel_select(lua_State *L, KernelCall *call, Captured *captured) {
  static uint64_t calls;
  bind_ensure(L, device_open());
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  call->serial = ++calls;
  call->captured = captured;
  call->key.rank = call->shape.rank;
  uint64_t key = hash_bytes(0, &call->key, sizeof call->key);
  for (int i = 0; i < call->argument_count; i++) {
    call->argument_signatures[i] = kernel_signature(L, call->arguments[i], captured);
    key = hash_bytes(key, &call->argument_signatures[i], sizeof(uint64_t));
  }
  push_kernels(L, (lua_Integer)key);
  int list = lua_gettop(L), position = 1;
  call->anchor = list + 1;
  for (; lua_rawgeti(L, list, position) == LUA_TUSERDATA; position++, lua_settop(L, list)) {
    call->kernel = lua_touserdata(L, -1);
    // The collector may have been, if the state is closing.
    if (call->kernel->id && kernel_capture(L, call, false) && kernel_evaluate(L, call)) {
      move_to_front(L, list, position);
      return;
    }
  }
  lua_settop(L, list);
  call->kernel = translate(L, call);
  if (!kernel_capture(L, call, true) || !kernel_evaluate(L, call)) {
    bind_error(L, "%s: a captured value changes each time it is read: copy it to a local first", call->kernel->label);
  }
  move_to_front(L, list, position > KERNELS_PER_KEY ? KERNELS_PER_KEY : position);
}
