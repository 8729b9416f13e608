#include "base/typeset.h"

#include <sys/param.h>

enum { TAB_COLUMNS = 8, NOT_UTF8 = 0xFFFD };

// Takes one character, or as much of a broken one as could have begun a good one.
static uint32_t decode(const uint8_t **next, const uint8_t *end) {
  uint32_t first = *(*next)++;
  if (first < 0x80) return first;
  if (first < 0xC2 || first > 0xF4) return NOT_UTF8;
  int more = first < 0xE0 ? 1 : first < 0xF0 ? 2 : 3;
  // The second byte's range rules out overlong forms, surrogates and what lies past U+10FFFF.
  int low = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
  int high = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
  uint32_t character = first & (0x3FU >> more);
  for (; more > 0; more--, low = 0x80, high = 0xBF) {
    if (*next == end || **next < low || **next > high) return NOT_UTF8;
    character = character << 6 | (*(*next)++ & 0x3FU);
  }
  return character;
}

static bool is_accent(uint32_t character) { return character >= 0x300 && character <= 0x36F; }

// A carriage return, a byte order mark, joiners, marks of direction and variation selectors.
static bool is_unseen(uint32_t character) {
  return character == '\r' || character == 0xFEFF || (character >= 0x200B && character <= 0x200F) ||
         (character >= 0xFE00 && character <= 0xFE0F);
}

static int64_t column_after(int64_t column, uint32_t character) {
  if (character == '\t') return (column / TAB_COLUMNS + 1) * TAB_COLUMNS;
  return is_unseen(character) || (is_accent(character) && column > 0) ? column : column + 1;
}

// Leaves `next` at the line's end.
static TextExtent measure_line(const uint8_t **next, const uint8_t *end, int size) {
  int64_t columns = 0, characters = 0;
  for (; *next < end && **next != '\n'; characters++) columns = column_after(columns, decode(next, end));
  return (TextExtent){columns * font_advance(size), font_line_height(size), characters};
}

static void start_line(Typesetter *setter) {
  const uint8_t *ahead = setter->next;
  int64_t width = setter->align == ALIGN_LEFT ? 0 : measure_line(&ahead, setter->end, setter->size).width;
  setter->line_left = setter->align == ALIGN_CENTER ? -width / 2 : -width;
  setter->column = 0;
}

Typesetter typeset_start(const char *text, size_t length, int size, Align align) {
  Typesetter setter = {(const uint8_t *)text, (const uint8_t *)text + length, size, align};
  start_line(&setter);
  return setter;
}

bool typeset_next(Typesetter *setter) {
  while (setter->next < setter->end) {
    uint32_t character = decode(&setter->next, setter->end);
    setter->count++;
    if (character == '\n') {
      setter->y += font_line_height(setter->size);
      start_line(setter);
      continue;
    }
    if (is_unseen(character)) continue;
    int64_t column = setter->column;
    setter->column = column_after(column, character);
    setter->letter = setter->column > column ? 0 : setter->letter ? setter->letter : setter->character;
    setter->character = character == '\t' ? ' ' : character;
    setter->x = setter->line_left + (setter->column - 1) * font_advance(setter->size);
    if (setter->character != ' ') return true;
  }
  return false;
}

Glyph typeset_glyph(const Typesetter *setter) {
  if (!setter->letter) return font_glyph(setter->character, setter->size);
  // The font's accents sit on a small letter, and a tall one pushes those above it up.
  int small_top = font_glyph('o', setter->size).top, letter_top = font_glyph(setter->letter, setter->size).top;
  Glyph accent = font_glyph(setter->character, setter->size);
  bool is_tall = letter_top < small_top && setter->letter != 'i' && setter->letter != ' ';
  if (is_tall && accent.top < small_top) accent.top -= small_top - letter_top;
  return accent;
}

TextExtent typeset_measure(const char *text, size_t length, int size) {
  TextExtent extent = {0};
  for (const uint8_t *next = (const uint8_t *)text, *end = next + length;; next++) {
    TextExtent line = measure_line(&next, end, size);
    extent = (TextExtent){MAX(extent.width, line.width), extent.height + line.height,
                          extent.characters + line.characters + (next < end)};
    if (next == end) return extent;
  }
}
