// Windows on the display. A thread of their own runs GLFW and shows finished frames, so the caller's GL context stays
// current, its next frame overlaps the copy, and a window answers while a script is busy.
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

// Whether the environment names a display. It may still fail to open.
bool window_display_named(void);

// Events, a new size and a wish to close call wake_signal.
Window *window_open(const WindowDesc *desc);
// Takes NULL too.
void window_close(Window *window);

bool window_set_fullscreen(Window *window, bool fullscreen);
// Takes over the pixels, and frees them. With `frame_follows` the display may wait for that frame to show them.
void window_set_overlay(Window *window, Overlay overlay, bool frame_follows);
void window_set_title(Window *window, const char *title);
// Shown beside the title; 0 for none.
void window_set_frame_rate(Window *window, double frames_per_second);

// Queues RGBA rows, bottom first, waiting until the display is ready for another frame. The pixels must stay as they
// are until the next call for this window returns.
void window_present(Window *window, const void *pixels, int width, int height);

WindowState window_state(Window *window);
// Takes the oldest event, if there is one.
bool window_next_event(Window *window, WindowEvent *event);
