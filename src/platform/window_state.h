// What passes between a window and its owner.
#pragma once

#include <stdbool.h>

#include "platform/window_keys.h"

typedef struct Window Window;

typedef struct {
  int width, height; // a HiDPI display scales these
  const char *title;
  bool resizable;
} WindowDesc;

typedef struct {
  int x, y, width, height;
} Rectangle;

// An opaque picture that lies over the frames, and keeps the mouse to itself: what is done on it, or in a drag that
// began on it, comes only as the overlay's events.
typedef struct {
  Rectangle box; // in device pixels, from the window's top left; all zero for no overlay
  void *pixels;  // RGBA rows, bottom first
} Overlay;

typedef enum { EVENT_KEY, EVENT_SCROLL, EVENT_OVERLAY_POINTER, EVENT_OVERLAY_SCROLL } EventKind;

typedef struct {
  EventKind kind;
  int key;   // or a mouse button
  bool down; // the key; for the overlay's pointer, the left button
  // For a key, the mouse as in WindowState. For the overlay's pointer, device pixels from the overlay's top left. For
  // a scroll, notches to the right and away from the user.
  double x, y;
} WindowEvent;

typedef struct {
  double mouse_x, mouse_y; // 0..1 over the picture, from the top left
  double drag_x, drag_y;   // all movement with the left button down, in window heights
  double scroll;           // all notches, positive away from the user
  bool down[KEY_COUNT];
  int width, height;                 // as in WindowDesc
  double scale;                      // device pixels for each of those
  int surface_width, surface_height; // in device pixels
  double refresh_seconds;
  bool wants_close;
} WindowState;
