// The embedded font, DejaVu Sans Mono. A size is the font's em in pixels, from 1 to FONT_MAX_SIZE.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FONT_MAX_SIZE = 1000, FONT_SHEET_BYTES = 4 << 20 };

// Every character has a box of this size.
int font_advance(int size);
int font_line_height(int size);

// A glyph's coverage, a byte a pixel, in rows from the top.
typedef struct {
  int left, top; // from the top left of its character's box
  int width, height;
  int offset; // in the sheet
} Glyph;

// Glyphs are drawn when first asked for, one after another, on a sheet that is wiped when it is full.
typedef struct {
  uint8_t *coverage;
  int used, wipes;
} GlyphSheet;

const GlyphSheet *font_sheet(void);
// The replacement mark, for a character that the font lacks.
Glyph font_glyph(uint32_t character, int size);
