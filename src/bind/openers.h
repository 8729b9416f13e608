// For module.c, which alone calls these. Each finds the `gpu` table on top of the stack, adds its names, and leaves it
// there.
#pragma once

#include <lua.h>

void bind_open_device(lua_State *L);
void bind_open_vector(lua_State *L);
void bind_open_matrix(lua_State *L);
void bind_open_buffer(lua_State *L);
void bind_open_buffer_index(lua_State *L);
void bind_open_buffer_text(lua_State *L);
void bind_open_canvas(lua_State *L);
void bind_open_chain(lua_State *L);
void bind_open_gpufor(lua_State *L);
void bind_open_whole_shader(lua_State *L);
void bind_open_load(lua_State *L);
void bind_open_map(lua_State *L);
void bind_open_reductions(lua_State *L);
void bind_open_operators(lua_State *L);
void bind_open_draw(lua_State *L);
void bind_open_random(lua_State *L);
void bind_open_assert_close(lua_State *L);
void bind_open_checking(lua_State *L);
void bind_open_matmul(lua_State *L);
void bind_open_tiles(lua_State *L);
void bind_open_arrays(lua_State *L);
void bind_open_pictures(lua_State *L);
void bind_open_window(lua_State *L);
void bind_open_files(lua_State *L);
void bind_open_progress(lua_State *L);
void bind_open_fft(lua_State *L);
void bind_open_transforms(lua_State *L);
void bind_open_maths(lua_State *L);
void bind_open_records(lua_State *L);
void bind_open_meshes(lua_State *L);
void bind_open_lettering(lua_State *L);
void bind_open_world(lua_State *L);
