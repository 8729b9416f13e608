// Windows as Lua values. lua/gpuhost/windows.lua decides how they open and run; src/frames times and
// delivers their frames.
#pragma once

#include "bind/canvas.h"
#include "frames/panel.h"
#include "frames/schedule.h"

typedef struct {
  CanvasBox box;
  Screen screen;
  Schedule schedule;
  FrameRate rate;
  Panel *panel; // NULL until there is a control; WINDOW_PANEL owns it
  bool closed, still, hidpi;
  bool tapped[KEY_COUNT]; // pressed since the frame before, even if already released
} WindowBox;

enum {
  WINDOW_ON_KEY = 1,
  WINDOW_ON_KEY_UP,
  WINDOW_ON_CLICK,
  WINDOW_ON_SCROLL,
  WINDOW_TITLE,
  WINDOW_FULLSCREEN,
  WINDOW_FRAME,
  WINDOW_OBSERVER,
  WINDOW_PANEL,
  WINDOW_VALUES = WINDOW_PANEL
};

// window.c
// `what` names the value in messages.
double window_check_finite(lua_State *L, int index, const char *what);

// window_frames.c
// Windows that are on the display or running are in a list, which keeps them alive.
void window_enlist(lua_State *L, int index);
void window_shut(lua_State *L, int index);

// window_panel.c. These may run the script's code.
void window_panel_end_frame(lua_State *L, int index);
// Passes on one of the overlay's events, and what it changes to the script.
void window_panel_take(lua_State *L, int index, const WindowEvent *event);
// Shows the controls with their tables' present values.
void window_panel_show(lua_State *L, int index, bool frame_follows);

// Each takes "gpuhost.native" from the top of the stack, adds to it and leaves it there.
void bind_open_window_frames(lua_State *L);
void bind_open_window_files(lua_State *L);
void bind_open_window_panel(lua_State *L);
