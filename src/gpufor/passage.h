// A piece of the user's GLSL, and where it stands in their script.
#pragma once

#include "base/arena.h"
#include "device/program.h"

typedef struct {
  const char *text;
  const char *role; // "source", "head", "vertex" and so on
  const char *file;
  int line;
  bool is_located; // `line` is the text's own first line, not that of the call
} Passage;

// A copy of the text with the same lines, each ended by LF, and with its comments and any BOM blanked.
// An unclosed comment is left in.
char *passage_clean(const Passage *passage, Arena *arena);
// An origin for each line; NULL when memory runs out.
LineOrigin *passage_origins(const Passage *passage, Arena *arena, int *count);
// The user's line that holds `at`, a place in the source's text; `label` if there is none.
const char *source_where(const Source *source, const char *at, const char *label);
