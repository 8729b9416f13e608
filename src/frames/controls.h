// The state of a window's controls, which panel.c changes and panel_paint.c draws.
#pragma once

#include <stdbool.h>
#include <stdint.h>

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

// How many decimals tell a slider's values apart; below 0 if they are tens or more apart.
int slider_decimals(const ControlDesc *slider);
