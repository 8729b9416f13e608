#include "platform/workers.h"

#include <glob.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

#define THREADS "/proc/self/task/"

static const double REVIEW_SECONDS = 0.1;  // Linux counts idle time in hundredths
static const double MOST_OTHER_WORK = 0.4; // in processors

typedef struct {
  char text[64];
} Line;

static Line first_line(const char *path) {
  Line line = {""};
  FILE *file = fopen(path, "re");
  if (!file) return line;
  if (!fgets(line.text, sizeof line.text, file)) line.text[0] = '\0';
  fclose(file);
  return line;
}

static bool is_rasterizer(const char *name_path) {
  return strncmp(first_line(name_path).text, "llvmpipe-", strlen("llvmpipe-")) == 0;
}

// Every `count`th of the allowed processors. If that is none, Linux refuses it and the thread stays free.
static cpu_set_t share_of(const cpu_set_t *allowed, size_t worker, size_t count) {
  cpu_set_t share;
  CPU_ZERO(&share);
  for (size_t cpu = 0, position = 0; cpu < CPU_SETSIZE; cpu++) {
    if (CPU_ISSET(cpu, allowed) && position++ % count == worker) CPU_SET(cpu, &share);
  }
  return share;
}

// llvmpipe starts its rasterisers, which it names, and then as many workers, which it does not.
static void assign(bool spreads) {
  cpu_set_t allowed;
  glob_t threads;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  if (glob(THREADS "*/comm", GLOB_NOSORT, NULL, &threads) != 0) return;
  size_t first = 0, count = 0;
  while (first < threads.gl_pathc && !is_rasterizer(threads.gl_pathv[first])) first++;
  for (; first < threads.gl_pathc && is_rasterizer(threads.gl_pathv[first]); first++) count++;
  for (size_t worker = 0; worker < count && first + worker < threads.gl_pathc; worker++) {
    cpu_set_t share = spreads ? share_of(&allowed, worker, count) : allowed;
    pid_t thread = (pid_t)strtol(threads.gl_pathv[first + worker] + strlen(THREADS), NULL, 10);
    sched_setaffinity(thread, sizeof share, &share);
  }
  globfree(&threads);
}

// The seconds that all processors have spent idle or on this process.
static double seconds_not_for_others(void) {
  Line uptime = first_line("/proc/uptime");
  char *idle = strchr(uptime.text, ' '), *point;
  if (!idle) return 0;
  double whole = (double)strtoll(idle, &point, 10); // strtod would follow the locale
  return whole + (double)strtol(point + 1, NULL, 10) / 100 + (double)clock() / CLOCKS_PER_SEC;
}

void workers_place(void) {
  static double reviewed_at, spare_then;
  static bool are_spread;
  double now = clock_seconds();
  if (now - reviewed_at < REVIEW_SECONDS) return;
  double spare = seconds_not_for_others();
  double others = (double)sysconf(_SC_NPROCESSORS_ONLN) - (spare - spare_then) / (now - reviewed_at);
  bool spreads = reviewed_at == 0 || others < MOST_OTHER_WORK;
  if (spreads != are_spread) assign(spreads);
  are_spread = spreads;
  reviewed_at = now;
  spare_then = spare;
}
