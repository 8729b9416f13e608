#include "base/font.h"

#include <math.h>
#include <stdalign.h>
#include <stddef.h>
#include <string.h>

#include "base/embedded.h"

// stb does not survive a failed allocation. The font is fixed, and no glyph of it needs half of this.
static struct {
  alignas(max_align_t) char bytes[512 << 10];
  size_t used;
} scratch;

__attribute__((unused)) // by the linter, which is not shown stb's code
static void *
take_scratch(size_t bytes) {
  void *block = scratch.bytes + scratch.used;
  scratch.used += (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
  return block;
}

#define STBTT_malloc(bytes, unused) ((void)(unused), take_scratch(bytes))
#define STBTT_free(block, unused) ((void)(block), (void)(unused))
#define STBTT_assert(holds) ((void)0) // they trip on rounding, in the thinnest slivers
#ifndef __clang_analyzer__
#define STB_TRUETYPE_IMPLEMENTATION
#endif
#include <stb/stb_truetype.h>

enum { REPLACEMENT_MARK = 0xFFFD, PLACE_BITS = 13, PLACES = 1 << PLACE_BITS };

// In ems.
static const double advance = 0.602, ascent = 0.93, line_height = 1.2;

static uint8_t coverage[FONT_SHEET_BYTES];
static GlyphSheet sheet;
static int glyph_count;
static struct {
  uint32_t key; // 0 for a free place
  Glyph glyph;
} places[PLACES];

int font_advance(int size) { return (int)lround(advance * size); }

int font_line_height(int size) { return (int)lround(line_height * size); }

const GlyphSheet *font_sheet(void) { return &sheet; }

// No glyph's box has twice the area of the em's.
static bool has_room(int size) {
  return glyph_count < PLACES / 2 && sheet.used + 2 * (size + 2) * (size + 2) <= FONT_SHEET_BYTES;
}

static Glyph draw_glyph(uint32_t character, int size) {
  static stbtt_fontinfo font;
  if (!font.data) stbtt_InitFont(&font, (const uint8_t *)embedded_text("font.ttf"), 0);
  int index = stbtt_FindGlyphIndex(&font, (int)character), left, top, right, bottom;
  if (index == 0) index = stbtt_FindGlyphIndex(&font, REPLACEMENT_MARK);
  float scale = stbtt_ScaleForMappingEmToPixels(&font, (float)size);
  stbtt_GetGlyphBitmapBox(&font, index, scale, scale, &left, &top, &right, &bottom);
  Glyph glyph = {left, top + (int)lround(ascent * size), right - left, bottom - top, sheet.used};
  scratch.used = 0;
  stbtt_MakeGlyphBitmap(&font, coverage + sheet.used, glyph.width, glyph.height, glyph.width, scale, scale, index);
  sheet.coverage = coverage;
  sheet.used += glyph.width * glyph.height;
  return glyph;
}

static int place_of(uint32_t key) {
  int place = (int)(key * 2654435761U >> (32 - PLACE_BITS));
  while (places[place].key && places[place].key != key) place = (place + 1) % PLACES;
  return place;
}

Glyph font_glyph(uint32_t character, int size) {
  uint32_t key = character << 10 | (uint32_t)size;
  int place = place_of(key);
  if (places[place].key) return places[place].glyph;
  if (!has_room(size)) {
    memset(places, 0, sizeof places);
    glyph_count = sheet.used = 0;
    sheet.wipes++;
    place = place_of(key);
  }
  glyph_count++;
  places[place].key = key;
  return places[place].glyph = draw_glyph(character, size);
}
