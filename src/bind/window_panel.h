// window:slider, window:checkbox and window:button: ties the controls of src/frames/panel.h to a script's tables.
#pragma once

#include "bind/window_box.h"

// These may run the script's code.
void window_panel_end_frame(lua_State *L, int index);
// Passes on one of the overlay's events, and what it changes to the script.
void window_panel_take(lua_State *L, int index, const WindowEvent *event);
// Shows the controls with their tables' present values.
void window_panel_show(lua_State *L, int index, bool frame_follows);

// Takes "gpuhost.native" from the top of the stack, adds to it and leaves it there.
void bind_open_window_panel(lua_State *L);
