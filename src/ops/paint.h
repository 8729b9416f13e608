// How a drawing call's colours, which are premultiplied by their alpha, meet what is on the canvas.
#pragma once

#include "device/draw.h"

// Only the first hides what is later drawn behind.
typedef enum { PAINT_DEPTH, PAINT_ADD, PAINT_ALPHA } PaintBlend;

typedef struct {
  PaintBlend blend;
  bool tests_depth;
} Paint;

static inline Draw paint_draw(Canvas *canvas, Paint paint, DrawMode mode, int64_t count) {
  BlendFactor kept = paint.blend == PAINT_ADD ? FACTOR_ONE : FACTOR_ONE_MINUS_SRC_ALPHA;
  return (Draw){.mode = mode,
                .count = count,
                .depth_test = paint.tests_depth,
                .keeps_depth = paint.blend != PAINT_DEPTH,
                .blend = {true, BLEND_ADD, FACTOR_ONE, kept},
                .canvas = canvas};
}
