// What the gpuhost command has and the module has not. Each opener takes "gpuhost.native" from the top of the stack,
// adds to it and leaves it there.
#pragma once

#include <lua.h>

void bind_open_interrupt(lua_State *L);
void bind_open_process(lua_State *L);
void bind_open_editor(lua_State *L);
