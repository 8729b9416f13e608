// Windows as Lua values. lua/gpuhost/windows.lua decides how they open and run; src/frames times and
// delivers their frames.
#pragma once

#include "bind/canvas.h"
#include "frames/schedule.h"

typedef struct {
  CanvasBox box;
  Screen screen;
  Schedule schedule;
  bool closed, still, hidpi;
  bool tapped[KEY_COUNT]; // pressed since the frame before, even if already released
} WindowBox;

enum {
  WINDOW_ON_KEY = 1,
  WINDOW_ON_KEY_UP,
  WINDOW_TITLE,
  WINDOW_FRAME,
  WINDOW_OBSERVER,
  WINDOW_VALUES = WINDOW_OBSERVER
};

// window_frames.c
// Windows that are on the display or running are in a list, which keeps them alive.
void window_enlist(lua_State *L, int index);
void window_shut(lua_State *L, int index);
// Each takes "gpuhost.native" from the top of the stack, adds to it and leaves it there.
void bind_open_window_frames(lua_State *L);
void bind_open_window_files(lua_State *L);
