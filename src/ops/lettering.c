// A glyph is a rectangle of whole pixels. The rectangles travel as uniforms, so text whose glyphs have been drawn
// before uploads nothing and waits for nothing.
#include "ops/lettering.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "ops/recipe.h"

enum {
  BATCH_GLYPHS = 128, // half of the uniforms that OpenGL promises a vertex stage
  PLACE_BIAS = 4096,  // as in shaders/text_box.glsl: a glyph may start off the canvas
  SMALLEST_COPY = 16 << 10,
};

typedef struct {
  Canvas *canvas;
  SheetCopy *copy;
  const Lettering *lettering;
  Buffer *counter; // its first int is the count; NULL if the host knows that
  int count;
  uint32_t glyphs[BATCH_GLYPHS][4]; // the place and the size, as halves of a word each; the offset; the character
} Batch;

static float saturated(float value) { return fminf(fmaxf(value, 0), 1); }

static bool draw_batch(Batch *batch) {
  enum { SHEET, COUNTER, GLYPHS, CANVAS, INK };
  static const Slot slots[] = {
      [SHEET] = {"sheet", SLOT_READ, TYPE_BYTE},
      [COUNTER] = {"counter", SLOT_READ, TYPE_INT},
      [GLYPHS] = {"glyphs", .glsl_type = "uvec4", .count = BATCH_GLYPHS},
      [CANVAS] = {"canvas", .glsl_type = "vec4"}, // its width and height, the text's depth, and whether it has a count
      [INK] = {"ink", .glsl_type = "vec4"},       // premultiplied, for a coverage of 1 in 255
  };
  if (batch->count == 0) return true;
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
  const float *color = lettering->color, alpha = saturated(color[3]) / UINT8_MAX;
  program_set(program, INK,
              (float[]){saturated(color[0]) * alpha, saturated(color[1]) * alpha, saturated(color[2]) * alpha, alpha});
  Draw draw = paint_draw(canvas, lettering->paint, DRAW_TRIANGLES, 6 * (int64_t)batch->count);
  batch->count = 0;
  return program_draw(program, &draw);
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
  // The copy still has what the batch needs of a sheet that has just been wiped.
  bool is_due = batch->count == BATCH_GLYPHS || batch->copy->wipes != font_sheet()->wipes;
  if ((is_due && !draw_batch(batch)) || !update_copy(batch->copy)) return false;
  if (glyph.width == 0 || glyph.height == 0) return true;
  uint32_t left = (uint32_t)(x + glyph.left + PLACE_BIAS), top = (uint32_t)(y + glyph.top + PLACE_BIAS);
  uint32_t words[] = {left | top << 16, (uint32_t)(glyph.width | glyph.height << 16), (uint32_t)glyph.offset,
                      (uint32_t)setter->count};
  memcpy(batch->glyphs[batch->count++], words, sizeof words);
  return true;
}

bool lettering_draw(Canvas *canvas, SheetCopy *copy, const Lettering *lettering) {
  Batch batch = {canvas, copy, lettering};
  if (lettering->count.cell && !(batch.counter = count_settle(&lettering->count, NULL))) return false;
  Typesetter setter = typeset_start(lettering->text, lettering->length, lettering->size, lettering->align);
  bool ok = true;
  while (ok && typeset_next(&setter) && setter.count <= lettering->count.number) ok = add_glyph(&batch, &setter);
  ok = ok && draw_batch(&batch);
  buffer_release(batch.counter);
  return ok;
}
