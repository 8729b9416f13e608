// A window's controls: which there are, and what the pointer does to them. The panel is the window's overlay, so it
// never touches the canvas. panel_paint.c draws it.
#pragma once

#include "frames/controls.h"
#include "frames/screen.h"

// NULL if there is no such control.
Control *panel_find(Panel *panel, int64_t id);
typedef enum { ASKED_BY_FRAME, ASKED_BESIDE_RUN, ASKED_WITHOUT_RUN } Asker;
// Renews the control with this id, or adds one if there is none. NULL if the panel is full.
Control *panel_ask(Panel *panel, int64_t id, const ControlDesc *desc, Asker asker);
void panel_set_value(Panel *panel, Control *control, double value);
// Drops the passing controls that this frame has not asked for. Returns whether there were any.
bool panel_end_frame(Panel *panel);

// Returns the control that the event has changed or clicked, if any.
Control *panel_take(Panel *panel, Screen *screen, const WindowEvent *event);
// Gives the window a new picture of the panel, if it needs one. `panel` may be NULL.
bool panel_show(Panel *panel, Screen *screen, bool frame_follows);
