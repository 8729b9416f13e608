// Draws text on a canvas.
#pragma once

#include "base/typeset.h"
#include "device/count.h"
#include "ops/paint.h"

// The device's copy of the font's sheet. Start from {0}, and release `coverage` at the end.
typedef struct {
  Buffer *coverage;
  int used, wipes;
} SheetCopy;

typedef struct {
  const char *text;
  size_t length;
  int size;
  Align align;
  int64_t x, y; // of the first line's top, at the point of alignment, in pixels from the top left
  float depth;  // from -1 to 1
  float color[4];
  Paint paint;
  Count count; // of the first characters that are drawn
} Lettering;

bool lettering_draw(Canvas *canvas, SheetCopy *copy, const Lettering *lettering);
