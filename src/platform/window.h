// Windows on the display. A thread of their own runs GLFW and shows finished frames, so the caller's GL context stays
// current, its next frame overlaps the copy, and a window answers while a script is busy.
#pragma once

#include "platform/window_state.h"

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
