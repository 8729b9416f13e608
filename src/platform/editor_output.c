#include "platform/editor_output.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "platform/wake.h"

static enum { LINE_ABSENT, LINE_SHOWN, LINE_ERASED } line;
static int line_row;
static bool is_row_empty;

static ssize_t write_beside_line(void *file, const char *bytes, size_t count) {
  static const char erased_bar[] = "\r\33[K";
  if (line == LINE_SHOWN) {
    line = LINE_ERASED;
    if (line_row > 0) dprintf(*(int *)file, "\33[%dA", line_row);
    dprintf(*(int *)file, "\r\33[J");
    wake_signal();
  }
  size_t done = 0;
  while (done < count) {
    ssize_t written = write(*(int *)file, bytes + done, count - done);
    if (written < 0 && errno != EINTR) break;
    if (written > 0) done += (size_t)written;
  }
  if (done > 0)
    is_row_empty = bytes[done - 1] == '\n' || (done == strlen(erased_bar) && memcmp(bytes, erased_bar, done) == 0);
  return (ssize_t)done;
}

static bool replace(FILE **stream, int *file, int buffering) {
  if (!isatty(*file)) return true;
  FILE *replacement = fopencookie(file, "w", (cookie_io_functions_t){.write = write_beside_line});
  if (!replacement) return fail("cannot start the line editor: %s", strerror(errno));
  setvbuf(replacement, NULL, buffering, 0);
  fflush(*stream);
  *stream = replacement;
  return true;
}

bool editor_output_open(void) {
  static int output = STDOUT_FILENO, errors = STDERR_FILENO;
  return replace(&stdout, &output, _IOLBF) && replace(&stderr, &errors, _IONBF);
}

void editor_output_watch(int cursor_row) {
  line = isatty(STDOUT_FILENO) ? LINE_SHOWN : LINE_ABSENT;
  line_row = cursor_row;
}

bool editor_output_settle(void) {
  fflush(stdout);
  bool was_erased = line == LINE_ERASED;
  line = LINE_ABSENT;
  if (was_erased && !is_row_empty) fputc('\n', stdout);
  return was_erased;
}
