#include "kernel/cache.h"

#include "base/hash.h"
#include "device/device.h"
#include "kernel/host.h"
#include "kernel/inputs.h"
#include "kernel/plan.h"
#include "kernel/request.h"
#include "values/loader.h"

// The registry holds two tables from a call's key to its list of kernels, most recently used first. When the young one
// is full it becomes the old one, so what has not been used for two generations goes.
enum { GENERATION_KEYS = 256, KERNELS_PER_KEY = 32 };
static const char young, old;

// Pushes a new kernel.
static Kernel *translate(lua_State *L, const KernelCall *call) {
  loader_require(L, "gpuhost.compiler.translate");
  lua_getfield(L, -1, "run");
  lua_remove(L, -2);
  kernel_push_request(L, call);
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
  bind_reserve(L, LUA_MINSTACK);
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
