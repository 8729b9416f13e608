// Sets UTF-8 text in lines of equal boxes. A newline starts a line, a tab goes to the next multiple of eight boxes,
// and an accent that follows its letter shares the letter's box. What is not UTF-8 becomes U+FFFD.
#pragma once

#include <stddef.h>

#include "base/font.h"

typedef enum { ALIGN_LEFT, ALIGN_CENTER, ALIGN_RIGHT } Align;

typedef struct {
  const uint8_t *next, *end;
  int size;
  Align align;
  int64_t column, line_left;

  // The character that typeset_next has found.
  uint32_t character;
  uint32_t letter; // the one that it is an accent of; else 0
  int64_t x, y;    // the top left of its box, in pixels from the first line's top at the point of alignment
  int64_t count;   // of the characters so far, unseen ones included
} Typesetter;

Typesetter typeset_start(const char *text, size_t length, int size, Align align);
// Moves to the next character that may leave a mark. False at the end.
bool typeset_next(Typesetter *setter);
// May wipe the font's sheet.
Glyph typeset_glyph(const Typesetter *setter);

typedef struct {
  int64_t width, height;
  int64_t characters; // as a Typesetter counts them
} TextExtent;

TextExtent typeset_measure(const char *text, size_t length, int size);
