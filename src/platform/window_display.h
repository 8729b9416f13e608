// What the display thread's two halves share: window.c shows the frames, and window_input.c takes the user's input.
#pragma once

#include <pthread.h>

#include "platform/window_glfw.h"

enum { WINDOW_TITLE_BYTES = 512, WINDOW_MAX_EVENTS = 64 };

struct Window {
  // The display thread's own.
  Window *next;
  GLFWwindow *handle;
  Picture picture, overlay;
  Rectangle overlay_box, before_fullscreen;
  bool is_fullscreen;
  double cursor_x, cursor_y;
  unsigned overlay_buttons; // a bit for each mouse button that went down on the overlay
  bool is_on_overlay;       // the pointer, when the overlay was last told
  bool needs_redraw;
  double swap_period, swap_due_at; // where vsync is off

  // Under the lock.
  WindowState state;
  WindowEvent events[WINDOW_MAX_EVENTS];
  int event_count;
  char title[WINDOW_TITLE_BYTES];
  double frame_rate;
  bool title_changed, overlay_changed, is_uploading;
  Overlay next_overlay;
  const void *pixels; // of the frame that waits
  int width, height;
};

extern pthread_mutex_t window_lock;

// Takes the lock.
Window *window_locked(GLFWwindow *handle);
