// The part of a window that is on the display, and the frames on their way there from its canvas.
#pragma once

#include "device/canvas.h"
#include "platform/window.h"

// A reloaded script's window takes it over.
typedef struct {
  Window *window; // NULL when offscreen or closed
  int width, height;
  bool resizable;
  Buffer *frames[2]; // the display reads one while the device fills the other
  int filling;
  bool is_undelivered; // frames[filling] holds a frame that the display has not been given
  double spent_drag;   // by window:orbit, past a pole
  bool has_panel, is_panel_folded;
} Screen;

void screen_close(Screen *screen);

// Copies the canvas as the next frame. A GPU copies while the script goes on, so its frame waits for screen_deliver,
// or for the next one.
bool screen_present(Screen *screen, Canvas *canvas);
bool screen_deliver(Screen *screen);

// Gives the canvas the window's size; with `hidpi`, in device pixels.
bool screen_fit_canvas(const Screen *screen, Canvas *canvas, bool hidpi);
