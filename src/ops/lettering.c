// A glyph is a rectangle of whole pixels. The rectangles travel as uniforms, so text whose glyphs have been drawn
// before uploads nothing and waits for nothing. llvmpipe is slow to rasterise such small things, so there the host
// stamps plain text into the canvas.
#include "ops/lettering.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "device/tuning.h"
#include "ops/recipe.h"

enum {
  BATCH_GLYPHS = 128, // half of the uniforms that OpenGL promises a vertex stage
  PLACE_BIAS = 4096,  // as in shaders/text_box.glsl: a glyph may start off the canvas
  SMALLEST_COPY = 16 << 10,
};

// A uvec4 to the shader.
typedef struct {
  uint16_t left, top; // from the canvas's top left, plus PLACE_BIAS
  uint16_t width, height;
  uint32_t offset;    // in the sheet
  uint32_t character; // its position in the text, from 1
} PlacedGlyph;

typedef struct {
  Canvas *canvas;
  SheetCopy *copy;
  const Lettering *lettering;
  Buffer *counter; // its first int is the count; NULL if the host knows that
  float ink[4];    // premultiplied, for a coverage of 1 in 255
  bool stamps;     // a line at a time, which keeps the area small
  int64_t line_y;
  int count;
  PlacedGlyph glyphs[BATCH_GLYPHS];
} Batch;

static float saturated(float value) { return fminf(fmaxf(value, 0), 1); }

static bool rasterize(const Batch *batch) {
  enum { SHEET, COUNTER, GLYPHS, CANVAS, INK };
  static const Slot slots[] = {
      [SHEET] = {"sheet", SLOT_READ, TYPE_BYTE},
      [COUNTER] = {"counter", SLOT_READ, TYPE_INT},
      [GLYPHS] = {"glyphs", .glsl_type = "uvec4", .count = BATCH_GLYPHS},
      [CANVAS] = {"canvas", .glsl_type = "vec4"}, // its width and height, the text's depth, and whether it has a count
      [INK] = {"ink", .glsl_type = "vec4"},
  };
  const Lettering *lettering = batch->lettering;
  Program *program = recipe_program(&(Recipe){.label = "canvas:text",
                                              .vertex = "shaders/text_box.glsl",
                                              .files = {"shaders/text_paint.glsl"},
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots),
                                              .defines = {{"HIDES", lettering->paint.blend == PAINT_DEPTH}}});
  if (!program) return false;
  Canvas *canvas = batch->canvas;
  program_bind(program, SHEET, batch->copy->coverage);
  program_bind(program, COUNTER, batch->counter ? batch->counter : batch->copy->coverage);
  program_set(program, GLYPHS, batch->glyphs);
  program_set(program, CANVAS,
              (float[]){(float)canvas->width, (float)canvas->height, lettering->depth, batch->counter ? 1 : 0});
  program_set(program, INK, batch->ink);
  Draw draw = paint_draw(canvas, lettering->paint, DRAW_TRIANGLES, 6 * (int64_t)batch->count);
  return program_draw(program, &draw);
}

// The part of the canvas that the batch touches.
static Area area_of(const Batch *batch) {
  int left = INT_MAX, top = INT_MAX, right = 0, bottom = 0;
  for (const PlacedGlyph *glyph = batch->glyphs; glyph < batch->glyphs + batch->count; glyph++) {
    left = MIN(left, MAX(glyph->left - PLACE_BIAS, 0));
    top = MIN(top, MAX(glyph->top - PLACE_BIAS, 0));
    right = MAX(right, MIN(glyph->left - PLACE_BIAS + glyph->width, batch->canvas->width));
    bottom = MAX(bottom, MIN(glyph->top - PLACE_BIAS + glyph->height, batch->canvas->height));
  }
  return (Area){left, batch->canvas->height - bottom, right - left, bottom - top};
}

typedef uint8_t Pixel __attribute__((vector_size(4)));
typedef int32_t Wholes __attribute__((vector_size(16)));
typedef float Channels __attribute__((vector_size(16)));

static void stamp_glyph(const Batch *batch, const PlacedGlyph *glyph, Area area, Pixel *pixels) {
  Channels ink = (Channels){batch->ink[0], batch->ink[1], batch->ink[2], batch->ink[3]} * UINT8_MAX;
  float hiding = batch->lettering->paint.blend == PAINT_ADD ? 0 : batch->ink[3];
  int left = glyph->left - PLACE_BIAS - area.x,
      top_row = batch->canvas->height - 1 - (glyph->top - PLACE_BIAS) - area.y;
  for (int y = MAX(top_row - area.height + 1, 0); y < MIN(glyph->height, top_row + 1); y++) {
    const uint8_t *coverage = font_sheet()->coverage + glyph->offset + (size_t)y * glyph->width;
    Pixel *row = pixels + (size_t)(top_row - y) * area.width;
    for (int x = MAX(-left, 0); x < MIN(glyph->width, area.width - left); x++) {
      if (coverage[x] == 0) continue;
      float part = coverage[x];
      Channels old = __builtin_convertvector(__builtin_convertvector(row[left + x], Wholes), Channels);
      Wholes sum = __builtin_convertvector(ink * part + old * (1 - hiding * part) + 0.5F, Wholes);
      row[left + x] = __builtin_convertvector(sum | (sum > UINT8_MAX), Pixel);
    }
  }
}

static bool stamp(const Batch *batch) {
  Area area = area_of(batch);
  Pixel *pixels = memory_resize(NULL, (size_t)area.width * area.height * sizeof *pixels);
  if (!pixels) return false;
  canvas_fetch_area(batch->canvas, area, pixels);
  for (int i = 0; i < batch->count; i++) stamp_glyph(batch, &batch->glyphs[i], area, pixels);
  canvas_store_area(batch->canvas, area, pixels);
  free(pixels);
  return true;
}

static bool draw_batch(Batch *batch) {
  if (batch->count == 0) return true;
  // After a wipe, only the copy still has the batch's glyphs.
  bool ok = batch->stamps && batch->copy->wipes == font_sheet()->wipes ? stamp(batch) : rasterize(batch);
  batch->count = 0;
  return ok;
}

static bool update_copy(SheetCopy *copy) {
  const GlyphSheet *sheet = font_sheet();
  if (copy->wipes != sheet->wipes) *copy = (SheetCopy){copy->coverage, 0, sheet->wipes};
  if (copy->used == sheet->used) return true;
  if (!copy->coverage || copy->coverage->size < sheet->used) {
    int bytes = SMALLEST_COPY;
    while (bytes < sheet->used) bytes *= 4;
    buffer_release(copy->coverage);
    *copy = (SheetCopy){buffer_create(TYPE_BYTE, shape_flat(bytes)), 0, sheet->wipes};
  }
  void *fresh = copy->coverage ? buffer_stage(copy->coverage, copy->used, sheet->used - copy->used) : NULL;
  if (!fresh) return false;
  memcpy(fresh, sheet->coverage + copy->used, (size_t)(sheet->used - copy->used));
  copy->used = sheet->used;
  return true;
}

static bool add_glyph(Batch *batch, const Typesetter *setter) {
  int64_t x = batch->lettering->x + setter->x, y = batch->lettering->y + setter->y;
  // No glyph reaches this far from its box's corner.
  int reach = 2 * setter->size + 2;
  if (x <= -reach || y <= -reach || x >= batch->canvas->width + reach || y >= batch->canvas->height + reach)
    return true;
  Glyph glyph = typeset_glyph(setter);
  bool is_due = batch->count == BATCH_GLYPHS || batch->copy->wipes != font_sheet()->wipes ||
                (batch->stamps && y != batch->line_y);
  batch->line_y = y;
  if ((is_due && !draw_batch(batch)) || !update_copy(batch->copy)) return false;
  x += glyph.left;
  y += glyph.top;
  if (MAX(x, 0) >= MIN(x + glyph.width, batch->canvas->width) ||
      MAX(y, 0) >= MIN(y + glyph.height, batch->canvas->height))
    return true;
  batch->glyphs[batch->count++] =
      (PlacedGlyph){(uint16_t)(x + PLACE_BIAS), (uint16_t)(y + PLACE_BIAS), (uint16_t)glyph.width,
                    (uint16_t)glyph.height,     (uint32_t)glyph.offset,     (uint32_t)setter->count};
  return true;
}

bool lettering_draw(Canvas *canvas, SheetCopy *copy, const Lettering *lettering) {
  Batch batch = {canvas, copy, lettering};
  batch.stamps =
      device_tuning()->stamps_text && canvas->samples == 1 && !lettering->paint.tests_depth && !lettering->count.cell;
  batch.ink[3] = saturated(lettering->color[3]) / UINT8_MAX;
  for (int i = 0; i < 3; i++) batch.ink[i] = saturated(lettering->color[i]) * batch.ink[3];
  if (lettering->count.cell && !(batch.counter = count_settle(&lettering->count, NULL))) return false;
  Typesetter setter = typeset_start(lettering->text, lettering->length, lettering->size, lettering->align);
  bool ok = true;
  while (ok && typeset_next(&setter) && setter.count <= lettering->count.number) ok = add_glyph(&batch, &setter);
  ok = ok && draw_batch(&batch);
  buffer_release(batch.counter);
  return ok;
}
