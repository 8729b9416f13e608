// What the bindings of gpufor share.
#pragma once

#include "bind/bind.h"
#include "gpufor/chain.h"

// chain.c: pushes a chain, which the userdata owns. `canvas` is a stack index, or 0.
Chain *bind_push_chain(lua_State *L, int canvas);
// Pushes one that is freed when the binding returns.
Chain *bind_push_temporary_chain(lua_State *L);
void bind_open_chain(lua_State *L);
// Prints the GLSL of each step that asked for it and has not been shown yet.
void bind_view_sources(lua_State *L, Chain *chain);

// gpufor_arguments.c: declares and sets every entry of the map at `index`.
void bind_read_arguments(lua_State *L, int index, Chain *chain);
// Carries what has changed from each buffer of doubles to its copy in floats, or back. Call it before and after a run.
void bind_match_doubles(lua_State *L, Arguments arguments);
void bind_set_argument(lua_State *L, Argument *argument, int value);

// gpufor_program.c: adds the program table at `index`. `type` is "KERNEL", "GRAPHIC", or NULL if the table must say.
void bind_add_program(lua_State *L, int index, Chain *chain, const char *type);
// Describes the string at `index`, finding its line in the script if it can. It leaves values on the stack.
Passage bind_check_passage(lua_State *L, int index, const char *role);
