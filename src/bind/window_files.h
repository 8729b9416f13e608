// window:record; and for the embedded Lua, screenshots, recordings and the progress bar's terminal.
#pragma once

#include <lua.h>

// Takes "gpuhost.native" from the top of the stack, adds to it and leaves it there.
void bind_open_window_files(lua_State *L);
