#include "ops/show_plot.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/font.h"
#include "base/memory.h"

enum { BACKGROUND = 0x14161C, GRID = 0x2A2E3A, AXIS = 0x5A6174, INK = 0xD8DCE6, STRAY = 0xFF00FF };
static const uint32_t line_colors[] = {0x4FC3F7, 0xFFB74D, 0x81C784, 0xF0F0F0};

enum { LABEL_BYTES = 32, MAX_TICKS = 12, DIGIT_HEIGHT = 7 }; // the last in units of a sheet's scale

// The heights, in pixels from the top, that a line passes through in one sample of the plot's width.
typedef struct {
  float top, bottom;
} Span;

typedef struct {
  const Plot *plot;
  uint8_t *pixels;
  int width, height;
  int scale;                    // of the lettering and the margins; 0 if there is no room for labels
  int left, right, top, bottom; // the pixels where the ends of the data lie
  int samples;
} PlotSheet;

typedef struct {
  double value;
  char text[LABEL_BYTES];
} Tick;

static uint8_t *pixel_at(const PlotSheet *sheet, int x, int y) {
  return sheet->pixels + 4 * ((size_t)(sheet->height - 1 - y) * sheet->width + x);
}

static void paint(const PlotSheet *sheet, int x, int y, uint32_t color, float opacity) {
  if (x < 0 || y < 0 || x >= sheet->width || y >= sheet->height) return;
  uint8_t *pixel = pixel_at(sheet, x, y);
  for (int c = 0; c < 3; c++) {
    pixel[c] = (uint8_t)((float)pixel[c] * (1 - opacity) + (float)(color >> (16 - 8 * c) & 255) * opacity + 0.5F);
  }
}

static void paint_box(const PlotSheet *sheet, int x, int y, int width, int height, uint32_t color) {
  const uint8_t pixel[] = {color >> 16, color >> 8 & 255, color & 255, 255};
  int end = MIN(x + width, sheet->width);
  for (int row = MAX(y, 0); row < MIN(y + height, sheet->height); row++) {
    uint8_t *line = pixel_at(sheet, 0, row);
    for (int column = MAX(x, 0); column < end; column++) memcpy(line + 4 * (size_t)column, pixel, 4);
  }
}

static int font_size(const PlotSheet *sheet) { return 5 + 5 * sheet->scale; }

static int text_width(const PlotSheet *sheet, const char *text) {
  return (int)strlen(text) * font_advance(font_size(sheet));
}

// The middle of its digits is at y.
static void paint_text(const PlotSheet *sheet, int x, int y, const char *text) {
  int size = font_size(sheet);
  Glyph zero = font_glyph('0', size);
  y -= zero.top + zero.height / 2;
  for (; *text; text++, x += font_advance(size)) {
    Glyph glyph = font_glyph((uint8_t)*text, size);
    const uint8_t *coverage = font_sheet()->coverage + glyph.offset;
    for (int i = 0; i < glyph.width * glyph.height; i++) {
      paint(sheet, x + glyph.left + i % glyph.width, y + glyph.top + i / glyph.width, INK,
            (float)coverage[i] / UINT8_MAX);
    }
  }
}

// Halves keep the difference of two huge values finite.
static double half_extent(const Plot *plot) { return plot->range[1] / 2 - plot->range[0] / 2; }

static double height_of(const PlotSheet *sheet, double value) {
  double part = (value / 2 - sheet->plot->range[0] / 2) / half_extent(sheet->plot);
  return sheet->bottom + 0.5 - fmin(fmax(part, -1e6), 1e6) * (sheet->bottom - sheet->top);
}

// The least of 1, 2, 5, 10, ... (and tenths of them) that is at least `rough`.
static double round_step(double rough) {
  double unit = pow(10, floor(log10(rough)));
  return unit * (rough <= unit ? 1 : rough <= 2 * unit ? 2 : rough <= 5 * unit ? 5 : 10);
}

// Both ends of the range, then round values between them. Returns how many.
static int choose_ticks(const PlotSheet *sheet, Tick ticks[MAX_TICKS]) {
  const double *range = sheet->plot->range;
  double low = fmin(range[0], range[1]), high = fmax(range[0], range[1]), half = fabs(half_extent(sheet->plot));
  double step = round_step(half / 3), largest = fmax(fabs(low), fabs(high));
  double clearance = 1.4 * DIGIT_HEIGHT * sheet->scale, height = sheet->bottom - sheet->top;
  int count = 0;
  ticks[count++].value = low;
  ticks[count++].value = high;
  for (int i = 0; i < MAX_TICKS - 2 && step / 2 / half * height > clearance; i++) {
    double value = (ceil(low / step) + i) * step;
    if (fmin(value / 2 - low / 2, high / 2 - value / 2) / half * height > clearance) ticks[count++].value = value;
  }
  // Enough digits to tell the ends apart, and to write up to eight whole ones in full.
  double whole_digits = floor(log10(largest)) + 1;
  int digits = (int)fmin(17, fmax(whole_digits <= 8 ? whole_digits : 0, 4 + fmax(0, floor(log10(largest / 2 / half)))));
  for (int i = 0; i < count; i++) snprintf(ticks[i].text, LABEL_BYTES, "%.*g", digits, ticks[i].value + 0.0);
  return count;
}

static int column_of(const PlotSheet *sheet, int64_t element) {
  double part = sheet->plot->elements > 1 ? (double)(element - 1) / (double)(sheet->plot->elements - 1) : 0.5;
  return sheet->left + (int)lround(part * (sheet->right - sheet->left));
}

// Marks the first and last index, and round ones between them.
static void paint_indices(const PlotSheet *sheet) {
  int64_t last = sheet->plot->elements;
  char text[LABEL_BYTES];
  snprintf(text, sizeof text, "%" PRId64, last);
  int widest = text_width(sheet, text), gap = text_width(sheet, "  "), y = sheet->bottom + 9 * sheet->scale;
  int last_x = MIN(column_of(sheet, last) - widest / 2, sheet->width - sheet->scale - widest);
  paint_text(sheet, last_x, y, text);
  double fitting = fmin(8, (double)(sheet->right - sheet->left) / (widest + gap));
  int64_t step = (int64_t)round_step(fmax(1, (double)last / fmax(fitting, 1)));
  for (int64_t index = 1; index < last; index = (index / step + 1) * step) {
    snprintf(text, sizeof text, "%" PRId64, index);
    int column = column_of(sheet, index), width = text_width(sheet, text);
    if (index > 1) paint_box(sheet, column, sheet->top, 1, sheet->bottom - sheet->top, GRID);
    if (column + width / 2 + gap / 2 < last_x) paint_text(sheet, column - width / 2, y, text);
  }
}

// Takes the largest lettering that leaves most of the canvas to the data.
static int lay_out(PlotSheet *sheet, Tick ticks[MAX_TICKS]) {
  int side = MIN(sheet->width, sheet->height);
  for (sheet->scale = MIN(side / 40, 1) + (side >= 240) + side / 900; sheet->scale > 0; sheet->scale--) {
    sheet->top = 7 * sheet->scale;
    sheet->bottom = sheet->height - 1 - 17 * sheet->scale;
    int count = choose_ticks(sheet, ticks), widest = 0;
    for (int i = 0; i < count; i++) widest = MAX(widest, text_width(sheet, ticks[i].text));
    sheet->left = widest + 7 * sheet->scale;
    sheet->right = sheet->width - 1 - 7 * sheet->scale;
    if (sheet->left < sheet->width / (sheet->scale > 1 ? 3 : 2)) return count;
  }
  sheet->left = sheet->top = 0;
  sheet->right = sheet->width - 1;
  sheet->bottom = sheet->height - 1;
  return 0;
}

static void paint_frame(PlotSheet *sheet) {
  Tick ticks[MAX_TICKS];
  int count = lay_out(sheet, ticks), width = sheet->right - sheet->left + 1;
  paint_box(sheet, 0, 0, sheet->width, sheet->height, BACKGROUND);
  if (count == 0) return;
  if (sheet->plot->elements > 0) paint_indices(sheet);
  for (int i = 0; i < count; i++) {
    int y = (int)height_of(sheet, ticks[i].value);
    paint_box(sheet, sheet->left, y, width, 1, i < 2 || ticks[i].value == 0 ? AXIS : GRID);
    paint_text(sheet, sheet->left - 4 * sheet->scale - text_width(sheet, ticks[i].text), y, ticks[i].text);
  }
  paint_box(sheet, sheet->left, sheet->top, 1, sheet->bottom - sheet->top, AXIS);
  paint_box(sheet, sheet->right, sheet->top, 1, sheet->bottom - sheet->top, AXIS);
}

static void widen(Span *span, double a, double b) {
  span->top = MIN(span->top, (float)MIN(a, b));
  span->bottom = MAX(span->bottom, (float)MAX(a, b));
}

static int sample_of(const PlotSheet *sheet, int64_t run) {
  double part = sheet->plot->runs > 1 ? (double)run / (double)(sheet->plot->runs - 1) : 0.5;
  return (int)lround((sheet->left + 0.5 + part * (sheet->right - sheet->left)) * PLOT_SAMPLES_PER_PIXEL - 0.5);
}

// Joins each run's middle to the next one's, leaving a gap where a run has no finite value.
static void trace_line(const PlotSheet *sheet, int line, Span *spans) {
  for (int i = 0; i < sheet->samples; i++) spans[i] = (Span){INFINITY, -INFINITY};
  int from = -1;
  double from_height = 0;
  for (int64_t run = 0; run < sheet->plot->runs; run++) {
    const Summary *summary = &sheet->plot->summaries[run * sheet->plot->lines + line];
    int to = sample_of(sheet, run);
    if (summary->low > summary->high) {
      from = -1;
      continue;
    }
    double a = height_of(sheet, summary->low), b = height_of(sheet, summary->high), middle = (a + b) / 2;
    widen(&spans[to], a, b);
    double slope = from >= 0 && to > from ? (middle - from_height) / (to - from) : 0;
    for (int i = from; from >= 0 && i <= to; i++) {
      widen(&spans[i], from_height + slope * fmax(i - 0.5 - from, 0), from_height + slope * (fmin(i + 0.5, to) - from));
    }
    from = to;
    from_height = middle;
  }
}

// What a round pen covers in one sample as it follows the spans.
static Span under_pen(const PlotSheet *sheet, const Span *spans, int sample, float radius) {
  Span covered = {INFINITY, -INFINITY};
  int reach = (int)(radius * PLOT_SAMPLES_PER_PIXEL);
  for (int i = MAX(sample - reach, 0); i <= MIN(sample + reach, sheet->samples - 1); i++) {
    float across = (float)(i - sample) / PLOT_SAMPLES_PER_PIXEL, along = sqrtf(radius * radius - across * across);
    covered = (Span){MIN(covered.top, spans[i].top - along), MAX(covered.bottom, spans[i].bottom + along)};
  }
  return (Span){MAX(covered.top, (float)sheet->top - radius), MIN(covered.bottom, (float)sheet->bottom + 1 + radius)};
}

static void stroke(const PlotSheet *sheet, const Span *spans, uint32_t color) {
  float radius = 0.4F + 0.35F * (float)MAX(sheet->scale, 1);
  for (int x = 0; x < sheet->width; x++) {
    Span covered[PLOT_SAMPLES_PER_PIXEL], all = {INFINITY, -INFINITY};
    for (int i = 0; i < PLOT_SAMPLES_PER_PIXEL; i++) {
      covered[i] = under_pen(sheet, spans, x * PLOT_SAMPLES_PER_PIXEL + i, radius);
      if (covered[i].top < covered[i].bottom) widen(&all, covered[i].top, covered[i].bottom);
    }
    if (all.top > all.bottom) continue;
    for (int y = (int)floorf(all.top); (float)y < all.bottom; y++) {
      float area = 0;
      for (int i = 0; i < PLOT_SAMPLES_PER_PIXEL; i++) {
        area += MAX(0, MIN(covered[i].bottom, (float)y + 1) - MAX(covered[i].top, (float)y));
      }
      paint(sheet, x, y, color, area / PLOT_SAMPLES_PER_PIXEL);
    }
  }
}

// A dot on each of a few values, and a faint bar wherever some are not finite.
static void paint_marks(const PlotSheet *sheet) {
  const Plot *plot = sheet->plot;
  int dot = sheet->scale + 1, barred = -1;
  bool has_dots = sheet->scale > 0 && plot->runs * 6 * dot < sheet->right - sheet->left;
  for (int64_t i = 0; i < plot->runs * plot->lines; i++) {
    const Summary *summary = &plot->summaries[i];
    int x = sample_of(sheet, i / plot->lines) / PLOT_SAMPLES_PER_PIXEL;
    if (summary->strays > 0 && x != barred) {
      for (int y = sheet->top; y <= sheet->bottom; y++) paint(sheet, x, y, STRAY, 0.6F);
      barred = x;
    }
    if (!has_dots || summary->low > summary->high) continue;
    double y = floor(height_of(sheet, summary->low));
    if (y < sheet->top || y > sheet->bottom) continue;
    paint_box(sheet, x - dot + 1, (int)y - dot, 2 * dot - 1, 2 * dot + 1, line_colors[i % plot->lines]);
    paint_box(sheet, x - dot, (int)y - dot + 1, 2 * dot + 1, 2 * dot - 1, line_colors[i % plot->lines]);
  }
}

bool plot_paint(const Plot *plot, uint8_t *pixels, int width, int height) {
  PlotSheet sheet = {.plot = plot, .width = width, .height = height, .samples = width * PLOT_SAMPLES_PER_PIXEL};
  sheet.pixels = pixels;
  Span *spans = memory_zeroed((size_t)sheet.samples * sizeof *spans);
  if (!spans) return false;
  paint_frame(&sheet);
  paint_marks(&sheet);
  for (int line = 0; line < plot->lines; line++) {
    trace_line(&sheet, line, spans);
    stroke(&sheet, spans, line_colors[line]);
  }
  free(spans);
  return true;
}
