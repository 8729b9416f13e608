// Windows as Lua values. lua/gpuhost/windows.lua decides how they open and run; src/frames times and
// delivers their frames.
#pragma once

#include "bind/canvas.h"
#include "frames/panel.h"
#include "frames/schedule.h"
#include "io/video.h"

typedef struct {
  CanvasBox box;
  Screen screen;
  Schedule schedule;
  FrameRate rate;
  Panel *panel; // NULL until there is a control; WINDOW_PANEL owns it
  Video *film;  // window:record's, or NULL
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
