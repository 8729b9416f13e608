// A window's controls: which there are, and what the pointer does to them. The panel is the window's overlay, so it
// never touches the canvas. panel_paint.c draws it.
#pragma once

#include <stdint.h>

#include "frames/screen.h"

enum { PANEL_MAX_CONTROLS = 256, CONTROL_LABEL_BYTES = 128 };

// In the window's units, which a HiDPI display scales. A header comes first, then a row for each control.
enum { PANEL_MARGIN = 8, PANEL_WIDTH = 232, PANEL_PADDING = 6, PANEL_ROW = 26 };

typedef enum { CONTROL_SLIDER, CONTROL_CHECKBOX, CONTROL_BUTTON } ControlKind;

// What a script says of a control.
typedef struct {
  ControlKind kind;
  char label[CONTROL_LABEL_BYTES];
  double low, high, step; // of a slider; a step of 0 is chosen to suit the range
  bool is_whole;
} ControlDesc;

typedef struct {
  int64_t id; // from 1; never used twice
  ControlDesc desc;
  double value;     // 1 or 0 for a checkbox; NaN if there is none to show
  bool was_used;    // since the script last asked
  bool is_passing;  // it stays only as long as every frame asks for it
  int64_t asked_in; // which frame
} Control;

enum { PANEL_NOTHING = 0, PANEL_HEADER = -1 }; // beside the ids of controls

typedef struct {
  double scale;
  int width, rows; // in the window's units; the rows are those that fit, and none if it is folded
} PanelLayout;

// Start from {0}.
typedef struct {
  Control controls[PANEL_MAX_CONTROLS];
  int count, first_shown;
  int64_t last_id, frame;
  int64_t last_asked;    // the id after which this frame's next new control goes
  int64_t hovered, held; // ids
  bool is_pressed, is_painted;
  double notches; // less than a row's worth of scrolling
  PanelLayout painted;
} Panel;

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

// For panel_paint.c.
// How many decimals tell a slider's values apart; below 0 if they are tens or more apart.
int slider_decimals(const ControlDesc *slider);
bool panel_paint(const Panel *panel, PanelLayout layout, Overlay *overlay);
