// Steps through any GLSL, valid or not, whose block comments have been blanked.
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/hash.h"

// A word or a sign. Its length is 0 at the end of the text, and the end of a macro is the sign '\n'.
typedef struct {
  const char *at;
  size_t length;
  bool in_macro;
} Cursor;

static inline bool is_at(Cursor c, const char *text) {
  return c.length == strlen(text) && strncmp(c.at, text, c.length) == 0;
}

static inline uint64_t cursor_hash(Cursor c) { return hash_bytes(0, c.at, c.length) >> 32; }

// Of the directives, only #define is read: it comes as the word "define".
Cursor cursor_next(Cursor c);
// Past any lines that a backslash joins to it.
const char *line_end(const char *at);
