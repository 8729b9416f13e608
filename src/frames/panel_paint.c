#include "frames/panel_paint.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/typeset.h"

enum {
  BACKGROUND = 0x14161C,
  EDGE = 0x343A49,
  WELL = 0x232733,
  WELL_LIT = 0x2D3342,
  FILL = 0x24557A,
  FILL_LIT = 0x2B6896,
  BUTTON = 0x343C50,
  BUTTON_LIT = 0x424C66,
  ACCENT = 0x4FC3F7,
  INK = 0xE4E8F0,
  FAINT_INK = 0x8C95AA,
};

enum { TEXT_SIZE = 13, GAP = 2, INSET = 8, CORNER = 4, TICK_BOX = 16 };

typedef struct {
  uint32_t *pixels; // RGBA, bottom row first
  int width, height;
  double scale;
} PanelSheet;

// In the window's units.
typedef struct {
  double left, top, right, bottom;
} Box;

static int to_pixels(const PanelSheet *sheet, double units) { return (int)lround(units * sheet->scale); }

static uint32_t *row_at(const PanelSheet *sheet, int y) {
  return sheet->pixels + (size_t)(sheet->height - 1 - y) * sheet->width;
}

static uint32_t pixel_of(uint32_t color) { return 0xFF000000U | __builtin_bswap32(color) >> 8; }

// Red and blue are mixed side by side in one word.
static void blend(uint32_t *pixel, uint32_t ink, uint32_t coverage) {
  uint32_t weight = coverage + (coverage >> 7), rest = 256 - weight;
  uint32_t red_blue = ((ink & 0xFF00FF) * weight + (*pixel & 0xFF00FF) * rest) >> 8 & 0xFF00FF;
  *pixel = 0xFF000000U | red_blue | (((ink & 0xFF00) * weight + (*pixel & 0xFF00) * rest) >> 8 & 0xFF00);
}

// Paints the part of a box with round corners that lies between two x's.
static void paint_part(const PanelSheet *sheet, Box box, double corner, double from, double to, uint32_t color) {
  int left = to_pixels(sheet, box.left), right = to_pixels(sheet, box.right), top = to_pixels(sheet, box.top),
      bottom = to_pixels(sheet, box.bottom), radius = to_pixels(sheet, corner);
  int first = MAX(to_pixels(sheet, from), MAX(left, 0)), end = MIN(to_pixels(sheet, to), MIN(right, sheet->width));
  uint32_t ink = pixel_of(color);
  const uint32_t *straight = NULL;
  for (int y = MAX(top, 0); y < MIN(bottom, sheet->height) && first < end; y++) {
    uint32_t *row = row_at(sheet, y);
    int down = MAX(top + radius - y, y + 1 - (bottom - radius));
    if (down <= 0 && straight) {
      memcpy(row + first, straight + first, (size_t)(end - first) * sizeof *row);
      continue;
    }
    if (down <= 0) straight = row;
    for (int x = first; x < end; x++) {
      int across = MAX(left + radius - x, x + 1 - (right - radius));
      if (down <= 0 || across <= 0) {
        row[x] = ink;
      } else {
        blend(&row[x], ink, (uint32_t)(255 * fmin(fmax(radius + 0.5 - hypot(across - 0.5, down - 0.5), 0), 1)));
      }
    }
  }
}

static void paint_box(const PanelSheet *sheet, Box box, double corner, uint32_t color) {
  paint_part(sheet, box, corner, box.left, box.right, color);
}

static void paint_glyph(const PanelSheet *sheet, Glyph glyph, int left, int top, uint32_t ink) {
  const uint8_t *coverage = font_sheet()->coverage + glyph.offset;
  left += glyph.left;
  top += glyph.top;
  for (int y = MAX(-top, 0); y < MIN(glyph.height, sheet->height - top); y++) {
    uint32_t *row = row_at(sheet, top + y);
    for (int x = MAX(-left, 0); x < MIN(glyph.width, sheet->width - left); x++)
      blend(&row[left + x], ink, coverage[y * glyph.width + x]);
  }
}

// Paints the first line, cut short with an ellipsis if the box is too narrow. Returns the width that it took.
static double paint_text(const PanelSheet *sheet, Box box, const char *text, Align align, uint32_t color) {
  enum { ELLIPSIS = 0x2026 };
  int size = MIN(MAX(to_pixels(sheet, TEXT_SIZE), 1), FONT_MAX_SIZE), advance = font_advance(size);
  size_t length = strcspn(text, "\n");
  int room = to_pixels(sheet, box.right - box.left), whole = (int)typeset_measure(text, length, size).width;
  int width = MIN(whole, MAX(room, 0) / advance * advance);
  int left = to_pixels(sheet, box.left) + (align == ALIGN_LEFT ? 0 : (room - width) / (align == ALIGN_CENTER ? 2 : 1));
  int top = (to_pixels(sheet, box.top + box.bottom) - font_line_height(size)) / 2;
  int end = width < whole ? width - advance : width;
  for (Typesetter setter = typeset_start(text, length, size, ALIGN_LEFT); typeset_next(&setter) && setter.x < end;)
    paint_glyph(sheet, typeset_glyph(&setter), left + (int)setter.x, top, pixel_of(color));
  if (end < width && end >= 0) paint_glyph(sheet, font_glyph(ELLIPSIS, size), left + end, top, pixel_of(color));
  return width / sheet->scale;
}

static Box inset(Box box) { return (Box){box.left + INSET, box.top, box.right - INSET, box.bottom}; }

// With the slider's decimals, or more where the script's own value has them.
static void write_value(char *text, size_t bytes, const Control *slider) {
  int decimals = MAX(slider_decimals(&slider->desc), 0);
  double scaled = slider->value * pow(10, MIN(decimals, 7));
  if (isnan(slider->value)) {
    snprintf(text, bytes, "?");
  } else if (decimals <= 6 && fabs(scaled) < 1e10 && fabs(scaled - round(scaled)) < 1e-6) {
    snprintf(text, bytes, "%.*f", decimals, slider->value);
  } else {
    snprintf(text, bytes, "%.4g", slider->value);
  }
}

static void paint_slider(const PanelSheet *sheet, Box box, const Control *slider, bool is_lit) {
  const ControlDesc *desc = &slider->desc;
  double part = fmin(fmax((slider->value - desc->low) / (desc->high - desc->low), 0), 1);
  double x = box.left + part * (box.right - box.left);
  paint_box(sheet, box, CORNER, is_lit ? WELL_LIT : WELL);
  paint_part(sheet, box, CORNER, box.left, x, is_lit ? FILL_LIT : FILL);
  paint_part(sheet, (Box){box.left + 1, box.bottom - 2, box.right - 1, box.bottom}, 1, box.left, x, ACCENT);
  char value[32];
  write_value(value, sizeof value, slider);
  Box words = inset(box);
  words.right -= paint_text(sheet, words, value, ALIGN_RIGHT, INK) + INSET;
  paint_text(sheet, words, desc->label, ALIGN_LEFT, INK);
}

static void paint_checkbox(const PanelSheet *sheet, Box box, const Control *checkbox, bool is_lit) {
  double top = (box.top + box.bottom - TICK_BOX) / 2, right = box.right - INSET;
  Box square = {right - TICK_BOX, top, right, top + TICK_BOX};
  paint_box(sheet, box, CORNER, is_lit ? WELL_LIT : WELL);
  paint_box(sheet, square, CORNER, checkbox->value == 1 ? ACCENT : FAINT_INK);
  if (checkbox->value == 1) {
    paint_text(sheet, square, "✔", ALIGN_CENTER, BACKGROUND);
  } else {
    paint_box(sheet, (Box){square.left + 1, top + 1, right - 1, square.bottom - 1}, CORNER - 1, BACKGROUND);
  }
  paint_text(sheet, inset((Box){box.left, box.top, square.left, box.bottom}), checkbox->desc.label, ALIGN_LEFT, INK);
}

static void paint_control(const PanelSheet *sheet, Box box, const Panel *panel, const Control *control) {
  bool is_lit = control->id == (panel->is_pressed ? panel->held : panel->hovered);
  if (control->desc.kind == CONTROL_SLIDER) {
    paint_slider(sheet, box, control, is_lit);
  } else if (control->desc.kind == CONTROL_CHECKBOX) {
    paint_checkbox(sheet, box, control, is_lit);
  } else {
    paint_box(sheet, box, CORNER, !is_lit ? BUTTON : panel->is_pressed ? FILL_LIT : BUTTON_LIT);
    paint_text(sheet, inset(box), control->desc.label, ALIGN_CENTER, INK);
  }
}

static void paint_header(const PanelSheet *sheet, const Panel *panel, PanelLayout layout) {
  uint32_t ink = panel->hovered == PANEL_HEADER ? INK : FAINT_INK;
  paint_text(sheet, (Box){0, 0, PANEL_ROW, PANEL_ROW}, layout.rows > 0 ? "▾" : "▸", ALIGN_CENTER, ink);
  if (layout.rows == 0) return;
  char title[64] = "controls";
  int first = panel->first_shown;
  if (layout.rows < panel->count)
    snprintf(title, sizeof title, "controls %d-%d of %d", first + 1, first + layout.rows, panel->count);
  paint_text(sheet, (Box){PANEL_ROW, 0, layout.width - PANEL_PADDING, PANEL_ROW}, title, ALIGN_LEFT, ink);
}

bool panel_paint(const Panel *panel, PanelLayout layout, Overlay *overlay) {
  Box all = {0, 0, layout.width, (layout.rows + 1) * PANEL_ROW + (layout.rows > 0 ? PANEL_PADDING - GAP : 0)};
  PanelSheet sheet = {.scale = layout.scale};
  sheet.width = to_pixels(&sheet, all.right);
  sheet.height = to_pixels(&sheet, all.bottom);
  sheet.pixels = memory_resize(NULL, (size_t)sheet.width * sheet.height * sizeof *sheet.pixels);
  if (!sheet.pixels) return false;
  paint_box(&sheet, all, 0, EDGE);
  paint_box(&sheet, (Box){1, 1, all.right - 1, all.bottom - 1}, 0, BACKGROUND);
  paint_header(&sheet, panel, layout);
  for (int row = 1; row <= layout.rows; row++) {
    Box box = {PANEL_PADDING, row * PANEL_ROW + GAP, layout.width - PANEL_PADDING, (row + 1) * PANEL_ROW - GAP};
    paint_control(&sheet, box, panel, &panel->controls[panel->first_shown + row - 1]);
  }
  int margin = to_pixels(&sheet, PANEL_MARGIN);
  *overlay = (Overlay){{margin, margin, sheet.width, sheet.height}, sheet.pixels};
  return true;
}
