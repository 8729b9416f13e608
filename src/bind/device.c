// gpu.info, gpu.sync, gpu.time and gpu.stats.
#include "device/device.h"
#include "base/clock.h"
#include "bind/openers.h"
#include "values/bind.h"
#include "values/loader.h"

static void set_triple(lua_State *L, const char *name, const int values[3]) {
  bind_push_shape(L, (Shape){3, {values[0], values[1], values[2]}});
  lua_setfield(L, -2, name);
}

static int info(lua_State *L) {
  bind_ensure(L, device_open());
  const DeviceInfo *device = device_info();
  lua_newtable(L);
  field_set_string(L, "renderer", device->renderer);
  field_set_string(L, "vendor", device->vendor);
  field_set_string(L, "version", device->version);
  field_set_boolean(L, "software", device->software);
  field_set_string(L, "tuning", device_kind_names[device->kind]);
  field_set_boolean(L, "int64", device->int64);
  field_set_boolean(L, "floatAtomics", device->float_atomics);
  lua_newtable(L);
  field_set_integer(L, "storageBlockBytes", device->storage_block_bytes);
  field_set_integer(L, "storageBlocks", device->compute_blocks);
  field_set_integer(L, "vertexStorageBlocks", device->vertex_blocks);
  set_triple(L, "groups", device->groups);
  set_triple(L, "groupExtent", device->group_extent);
  field_set_integer(L, "groupSize", device->group_size);
  field_set_integer(L, "sharedBytes", device->shared_bytes);
  field_set_integer(L, "canvasExtent", device->canvas_extent);
  lua_setfield(L, -2, "limits");
  return 1;
}

static int sync_device(lua_State *L) {
  bind_ensure(L, device_sync());
  return 0;
}

static int time_function(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_settop(L, 1);
  sync_device(L);
  double started = clock_seconds();
  lua_call(L, 0, 0);
  sync_device(L);
  lua_pushnumber(L, clock_seconds() - started);
  return 1;
}

static int stats(lua_State *L) {
  lua_createtable(L, 0, 12);
  field_set_integer(L, "compiles", device_counters.compiles);
  field_set_integer(L, "dispatches", device_counters.dispatches);
  field_set_integer(L, "draws", device_counters.draws);
  field_set_integer(L, "barriers", device_counters.barriers);
  field_set_integer(L, "uploads", device_counters.uploads);
  field_set_integer(L, "readbacks", device_counters.readbacks);
  field_set_integer(L, "slices", device_counters.slices);
  field_set_integer(L, "waits", device_counters.waits);
  field_set_integer(L, "bytesUp", device_counters.bytes_up);
  field_set_integer(L, "bytesDown", device_counters.bytes_down);
  field_set_integer(L, "allocations", device_counters.allocations);
  field_set_integer(L, "liveBuffers", device_counters.live_buffers);
  field_set_integer(L, "liveBytes", device_counters.live_bytes);
  return 1;
}

// native.devices(): a list of {name, usable}.
static int native_devices(lua_State *L) {
  ContextDevice devices[CONTEXT_MAX_DEVICES];
  int count = device_list(devices);
  bind_ensure(L, count >= 0);
  lua_newtable(L);
  for (int i = 0; i < count; i++) {
    lua_newtable(L);
    field_set_string(L, "name", devices[i].name);
    field_set_boolean(L, "usable", devices[i].usable);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int native_choose_device(lua_State *L) {
  device_choose(luaL_checkstring(L, 1));
  return 0;
}

static int native_clock(lua_State *L) {
  lua_pushnumber(L, clock_seconds());
  return 1;
}

void bind_open_device(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"info", info}, {"sync", sync_device}, {"time", time_function}, {"stats", stats}, {NULL, NULL}};
  static const luaL_Reg native[] = {
      {"devices", native_devices}, {"chooseDevice", native_choose_device}, {"clock", native_clock}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  loader_require(L, "gpuhost.native");
  luaL_setfuncs(L, native, 0);
  lua_pop(L, 1);
}
