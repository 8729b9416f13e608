#include "bind/module.h"

#include "base/memory.h"
#include "bind/loader.h"
#include "bind/table_items.h"

int luaopen_gpuhost(lua_State *L) {
  static void (*const openers[])(lua_State *) = {
      loader_open,        bind_open_device, bind_open_vector,       bind_open_mat4,        bind_open_buffer,
      bind_open_canvas,   bind_open_gpufor, bind_open_whole_shader, bind_open_lua_kernels, bind_open_checking,
      bind_open_matmul,   bind_open_arrays, bind_open_pictures,     bind_open_window,      bind_open_files,
      bind_open_progress, bind_open_fft,    bind_open_transforms,   bind_open_maths,       bind_open_records,
      bind_open_meshes,   bind_open_world,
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
