#include "base/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

enum { WIDTH = 30, PATIENCE_SECONDS = 2 };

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

// The driver holds the calling thread while it compiles, so another one watches the time.
static pthread_t watcher;
static sem_t ended;
static bool is_watching;
static char notice[256];

static void *watch(void *unused) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += PATIENCE_SECONDS;
  if (sem_timedwait(&ended, &deadline) == 0 || errno != ETIMEDOUT) return NULL;
  fprintf(stderr, "\r%s\33[K", notice);
  is_drawn = true;
  return unused;
}

void progress_wait_begin(const char *label, const char *doing) {
  snprintf(notice, sizeof notice, "%s: %s", label, doing);
  is_watching =
      isatty(STDERR_FILENO) && sem_init(&ended, 0, 0) == 0 && pthread_create(&watcher, NULL, watch, NULL) == 0;
}

void progress_wait_end(void) {
  if (!is_watching) return;
  sem_post(&ended);
  pthread_join(watcher, NULL);
  is_watching = false;
  progress_erase();
}
