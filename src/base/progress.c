#include "base/progress.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

enum { WIDTH = 30 };

static bool is_drawn;

void progress_draw(const char *label, int64_t done, int64_t total, double seconds) {
  if (!isatty(STDERR_FILENO)) return;
  is_drawn = true;
  if (total <= 0) {
    fprintf(stderr, "\r%s %" PRId64 "\33[K", label, done);
    return;
  }
  char bar[WIDTH + 1] = "", left[48] = "";
  for (int i = 0; i < WIDTH; i++) bar[i] = (double)(i + 1) * (double)total <= (double)done * WIDTH ? '#' : '-';
  if (done > 0) snprintf(left, sizeof left, ", %.0f s left", seconds * (double)MAX(total - done, 0) / (double)done);
  fprintf(stderr, "\r%s [%s] %" PRId64 "/%" PRId64 "%s\33[K", label, bar, done, total, left);
}

void progress_erase(void) {
  if (is_drawn) fputs("\r\33[K", stderr);
  is_drawn = false;
}
