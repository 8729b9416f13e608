// The `gpu` table. Each opener finds it on top of the stack, adds its names, and leaves it there.
#pragma once

#include <lua.h>

__attribute__((visibility("default"))) int luaopen_gpuhost(lua_State *L);
// Lua looks for this in gpuhost.so when a script asks for gpuhost.mpi before gpuhost.
__attribute__((visibility("default"))) int luaopen_gpuhost_mpi(lua_State *L);

void bind_open_device(lua_State *L);
void bind_open_vector(lua_State *L);
void bind_open_mat4(lua_State *L);
void bind_open_transforms(lua_State *L);
void bind_open_maths(lua_State *L);
void bind_open_records(lua_State *L);
void bind_open_buffer(lua_State *L);
void bind_open_canvas(lua_State *L);
void bind_open_gpufor(lua_State *L);
void bind_open_whole_shader(lua_State *L);
void bind_open_lua_kernels(lua_State *L);
void bind_open_checking(lua_State *L);
void bind_open_matmul(lua_State *L);
void bind_open_fft(lua_State *L);
void bind_open_arrays(lua_State *L);
void bind_open_pictures(lua_State *L);
void bind_open_meshes(lua_State *L);
void bind_open_window(lua_State *L);
void bind_open_files(lua_State *L);
void bind_open_progress(lua_State *L);
void bind_open_world(lua_State *L);
