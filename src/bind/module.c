#include "bind/module.h"

#include "base/memory.h"
#include "bind/openers.h"
#include "kernel/plan.h"
#include "values/loader.h"
#include "values/table_items.h"

int luaopen_gpuhost(lua_State *L) {
  // In this order: a class is defined before it is extended, and a function before it is wrapped.
  static void (*const openers[])(lua_State *) = {
      loader_open,          bind_open_device,       bind_open_vector,       bind_open_matrix,
      bind_open_buffer,     bind_open_buffer_index, bind_open_buffer_text,  bind_open_canvas,
      bind_open_chain,      bind_open_gpufor,       bind_open_whole_shader, kernel_open_plans,
      bind_open_load,       bind_open_map,          bind_open_reductions,   bind_open_operators,
      bind_open_draw,       bind_open_random,       bind_open_assert_close, bind_open_checking,
      bind_open_matmul,     bind_open_tiles,        bind_open_arrays,       bind_open_pictures,
      bind_open_window,     bind_open_files,        bind_open_progress,     bind_open_fft,
      bind_open_transforms, bind_open_maths,        bind_open_records,      bind_open_meshes,
      bind_open_lettering,  bind_open_world,
  };
  // A test runner may forget package.loaded between files; there is still one `gpu`.
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, openers) == LUA_TTABLE) return 1;
  table_items_prove(L);
  lua_newtable(L);
  for (int i = 0; i < COUNT_OF(openers); i++) openers[i](L);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, openers);
  return 1;
}

int luaopen_gpuhost_mpi(lua_State *L) {
  luaL_requiref(L, "gpuhost", luaopen_gpuhost, 0);
  loader_require(L, "gpuhost.mpi");
  return 1;
}
