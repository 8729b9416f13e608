// Calls a script's frame functions and handlers, when src/frames says that they are due.
#pragma once

#include "bind/window_box.h"

// Windows that are on the display, running or recording are in a list, which keeps them alive.
void window_enlist(lua_State *L, int index);
// Completes the window's film, if it has one.
bool window_end_film(lua_State *L, int index);
void window_shut(lua_State *L, int index);

// Takes "gpuhost.native" from the top of the stack, adds to it and leaves it there.
void bind_open_window_frames(lua_State *L);
