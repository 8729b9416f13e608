#include "gpufor/passage.h"

#include <string.h>

#include "base/text.h"

static const char *after_bom(const char *text) { return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text; }

// The start of the next line; NULL after the last.
static const char *next_line(const char *line) {
  line += strcspn(line, "\r\n");
  return *line ? line + (line[0] == '\r' && line[1] == '\n' ? 2 : 1) : NULL;
}

static void blank_comments(char *at) {
  while ((at = strchr(at, '/'))) {
    char *end = at[1] == '/' ? strchrnul(at, '\n') : at[1] == '*' ? strstr(at + 2, "*/") : at;
    if (!end) return;
    if (at[1] == '*') end += 2;
    if (end == at) at++;
    for (; at < end; at++) *at = *at == '\n' ? '\n' : ' ';
  }
}

char *passage_clean(const Passage *passage, Arena *arena) {
  char *clean = arena_allocate(arena, strlen(passage->text) + 2), *end = clean;
  if (!clean) return NULL;
  for (const char *line = after_bom(passage->text); line; line = next_line(line)) {
    end = mempcpy(end, line, strcspn(line, "\r\n"));
    *end++ = '\n';
  }
  blank_comments(clean);
  return clean;
}

LineOrigin *passage_origins(const Passage *passage, Arena *arena, int *count) {
  const char *line = after_bom(passage->text);
  *count = 1;
  for (const char *at = next_line(line); at; at = next_line(at)) ++*count;
  LineOrigin *origins = arena_allocate(arena, (size_t)*count * sizeof *origins);
  for (int i = 0; origins && i < *count; i++, line = next_line(line)) {
    origins[i].quote = line;
    origins[i].where =
        passage->is_located || *count == 1
            ? arena_printf(arena, "%s:%d", passage->file, passage->line + i)
            : arena_printf(arena, "%s:%d: %s line %d", passage->file, passage->line, passage->role, i + 1);
  }
  return arena->failed ? NULL : origins;
}

const char *source_where(const Source *source, const char *at, const char *label) {
  int line = count_newlines(source->text, (size_t)(at - source->text));
  return line < source->origin_count && source->origins[line].where ? source->origins[line].where : label;
}
