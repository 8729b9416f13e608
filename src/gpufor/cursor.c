#include "gpufor/cursor.h"

#include <sys/param.h>

#include "gpufor/words.h"

const char *line_end(const char *at) {
  while (*at && *at != '\n') at += strncmp(at, "\\\n", 2) == 0 ? 2 : 1;
  return at;
}

Cursor cursor_next(Cursor c) {
  c.in_macro &= !is_at(c, "\n");
  for (c.at += c.length;;) {
    c.at += strspn(c.at, c.in_macro ? " \t\v\f" : " \t\v\f\n");
    bool is_directive = *c.at == '#' && !c.in_macro;
    if (strncmp(c.at, "\\\n", 2) == 0) {
      c.at += 2;
    } else if (is_directive && strncmp(c.at + 1 + strspn(c.at + 1, " \t"), "define", 6) == 0) {
      c.at++;
      c.in_macro = true;
    } else if (is_directive || strncmp(c.at, "//", 2) == 0) {
      c.at = line_end(c.at);
    } else {
      c.length = *c.at ? MAX(word_length(c.at), 1) : 0;
      return c;
    }
  }
}
