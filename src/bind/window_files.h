// Screenshots, recordings and the progress bar's terminal, for the embedded Lua.
#pragma once

#include <lua.h>

// Takes "gpuhost.native" from the top of the stack, adds to it and leaves it there.
void bind_open_window_files(lua_State *L);
