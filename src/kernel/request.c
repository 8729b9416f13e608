#include "kernel/request.h"

#include <string.h>

#include "base/embedded.h"
#include "device/info.h"
#include "kernel/inputs.h"
#include "kernel/plan.h"
#include "values/loader.h"

static void set_type_names(lua_State *L, const ElementType *const *types, int count) {
  for (int i = 0; i < count && types[i]; i++) {
    lua_pushstring(L, types[i]->name);
    lua_rawseti(L, -2, i + 1);
  }
}

static void describe_device(lua_State *L) {
  const DeviceInfo *device = device_info();
  lua_newtable(L);
  field_set_boolean(L, "cpuArithmetic", device_tuning()->cpu_arithmetic);
  field_set_boolean(L, "exactDivision", device_tuning()->exact_division);
  field_set_boolean(L, "pairsLightTurns", device_tuning()->pairs_light_turns);
  field_set_boolean(L, "fusesProducts", device_tuning()->fuses_products);
  field_set_boolean(L, "stagesLoops", device_tuning()->stages_loops);
  field_set_boolean(L, "fetchesSlowly", device_tuning()->fetches_slowly);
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
  field_set_integer(L, "leftStretch", key->stretches[0]);
  field_set_integer(L, "rightStretch", key->stretches[1]);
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

void kernel_push_request(lua_State *L, const KernelCall *call) {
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
