#include "frames/panel.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "frames/panel_paint.h"

enum { NARROWEST = 60 };

Control *panel_find(Panel *panel, int64_t id) {
  for (int i = 0; i < panel->count; i++) {
    if (panel->controls[i].id == id) return &panel->controls[i];
  }
  return NULL;
}

// A frame's controls stand in the order of its calls.
static int place_for_new(Panel *panel, Asker asker) {
  if (asker != ASKED_BY_FRAME) return panel->count;
  const Control *before = panel_find(panel, panel->last_asked);
  if (before && before->is_passing) return (int)(before - panel->controls) + 1;
  int place = 0;
  while (place < panel->count && !panel->controls[place].is_passing) place++;
  return place;
}

static bool are_alike(const ControlDesc *a, const ControlDesc *b) {
  return a->low == b->low && a->high == b->high && a->step == b->step && a->is_whole == b->is_whole &&
         strcmp(a->label, b->label) == 0;
}

Control *panel_ask(Panel *panel, int64_t id, const ControlDesc *desc, Asker asker) {
  Control *control = panel_find(panel, id);
  if (!control) {
    if (panel->count == PANEL_MAX_CONTROLS) {
      error_set("a panel holds at most %d controls", PANEL_MAX_CONTROLS);
      return NULL;
    }
    int place = place_for_new(panel, asker);
    control = &panel->controls[place];
    memmove(control + 1, control, (size_t)(panel->count++ - place) * sizeof *control);
    *control = (Control){++panel->last_id, *desc, .is_passing = asker == ASKED_BY_FRAME};
    panel->is_painted = false;
  } else if (asker == ASKED_WITHOUT_RUN && control->asked_in == panel->frame - 1) {
    control->is_passing = true; // in a loop of the script's own, only this shows that it is asked for each time
  }
  panel->is_painted &= are_alike(&control->desc, desc);
  control->desc = *desc;
  control->asked_in = panel->frame;
  if (control->is_passing) panel->last_asked = control->id;
  return control;
}

void panel_set_value(Panel *panel, Control *control, double value) {
  panel->is_painted &= value == control->value || (isnan(value) && isnan(control->value));
  control->value = value;
}

bool panel_end_frame(Panel *panel) {
  int kept = 0;
  for (int i = 0; i < panel->count; i++) {
    const Control *control = &panel->controls[i];
    if (!control->is_passing || control->asked_in == panel->frame) panel->controls[kept++] = *control;
  }
  bool has_dropped = kept < panel->count;
  panel->is_painted &= !has_dropped;
  panel->count = kept;
  panel->frame++;
  panel->last_asked = PANEL_NOTHING;
  return has_dropped;
}

static PanelLayout lay_out(Panel *panel, const Screen *screen) {
  WindowState state = window_state(screen->window);
  int width = (int)(state.surface_width / state.scale), height = (int)(state.surface_height / state.scale);
  int fitting = MAX((height - 2 * PANEL_MARGIN - PANEL_PADDING) / PANEL_ROW - 1, 1);
  int rows = screen->is_panel_folded ? 0 : MIN(panel->count, fitting);
  panel->first_shown = MAX(MIN(panel->first_shown, panel->count - rows), 0);
  width = screen->is_panel_folded ? PANEL_ROW : MAX(MIN(PANEL_WIDTH, width - 2 * PANEL_MARGIN), NARROWEST);
  return (PanelLayout){state.scale, width, rows};
}

// The value at a part of the way along. It is the number that its digits on the panel would be in a script.
static double slider_value(const ControlDesc *slider, double part) {
  if (part <= 0) return slider->low;
  double offset = fmin(part, 1) * (slider->high - slider->low), value = slider->low + offset;
  if (slider->step > 0) {
    double most = floor((slider->high - slider->low) / slider->step + 1e-9);
    value = slider->low + fmin(round(offset / slider->step), most) * slider->step;
  } else if (part >= 1) {
    return slider->high;
  }
  int decimals = slider_decimals(slider);
  char digits[400];
  snprintf(digits, sizeof digits, "%.0fe%d", value * pow(10, decimals), -decimals);
  double rounded = slider->is_whole ? round(value) : strtod(digits, NULL) + 0.0;
  return fmin(fmax(isfinite(rounded) ? rounded : value, slider->low), slider->high);
}

static int64_t id_at(const Panel *panel, PanelLayout layout, double x, double y) {
  if (x < 0 || x >= layout.width || y < 0 || y >= (layout.rows + 1) * PANEL_ROW) return PANEL_NOTHING;
  int row = (int)(y / PANEL_ROW);
  return row == 0 ? PANEL_HEADER : panel->controls[panel->first_shown + row - 1].id;
}

static void scroll(Panel *panel, double notches) {
  panel->notches = fmin(fmax(panel->notches + notches, -PANEL_MAX_CONTROLS), PANEL_MAX_CONTROLS);
  int rows = (int)panel->notches;
  panel->notches -= rows;
  panel->first_shown = MAX(panel->first_shown - rows, 0);
  panel->hovered = PANEL_NOTHING;
  panel->is_painted = false;
}

Control *panel_take(Panel *panel, Screen *screen, const WindowEvent *event) {
  if (event->kind == EVENT_OVERLAY_SCROLL) {
    scroll(panel, event->y);
    return NULL;
  }
  PanelLayout layout = lay_out(panel, screen);
  double x = event->x / layout.scale;
  int64_t hovered = id_at(panel, layout, x, event->y / layout.scale);
  if (event->down && !panel->is_pressed) panel->held = hovered;
  bool is_click = !event->down && panel->held == hovered;
  panel->is_painted &= hovered == panel->hovered && event->down == panel->is_pressed;
  panel->hovered = hovered;
  panel->is_pressed = event->down;
  Control *control = panel_find(panel, panel->held);
  if (is_click && hovered == PANEL_HEADER) screen->is_panel_folded = !screen->is_panel_folded;
  if (!event->down) panel->held = PANEL_NOTHING;
  if (!control) return NULL;
  if (control->desc.kind == CONTROL_SLIDER) {
    double value = slider_value(&control->desc, (x - PANEL_PADDING) / (layout.width - 2 * PANEL_PADDING));
    if (!event->down || value == control->value) return NULL;
    panel_set_value(panel, control, value);
  } else if (!is_click) {
    return NULL;
  } else if (control->desc.kind == CONTROL_CHECKBOX) {
    panel_set_value(panel, control, control->value != 1);
  }
  control->was_used = true;
  return control;
}

bool panel_show(Panel *panel, Screen *screen, bool frame_follows) {
  Overlay overlay = {0};
  if (panel && panel->count > 0) {
    PanelLayout layout = lay_out(panel, screen);
    const PanelLayout *old = &panel->painted;
    if (panel->is_painted && layout.scale == old->scale && layout.width == old->width && layout.rows == old->rows)
      return true;
    if (!panel_paint(panel, layout, &overlay)) return false;
    panel->is_painted = true;
    panel->painted = layout;
  } else if (!screen->has_panel) {
    return true;
  }
  screen->has_panel = overlay.pixels != NULL;
  window_set_overlay(screen->window, overlay, frame_follows);
  return true;
}
