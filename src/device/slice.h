// Cuts a long run into slices of a fraction of a second, and waits for each: so a desktop's driver sees no hang, and
// Ctrl-C is heard. A run that is small, or that an earlier one showed to be quick, goes whole and is not waited for.
#pragma once

#include <signal.h>

#include "device/linked.h"

typedef struct {
  Program *program;
  int64_t next; // groups in the next slice
  int64_t groups, done, unpaced;
  int64_t first, cells, total; // `total` is 0 for a run that is not waited for
  double began, ended;
} Slicing;
Slicing slicing_begin(Program *program, int64_t first, int64_t count, int64_t groups);
// Call after each dispatch. Fails if the user has asked to stop by then.
bool slicing_wait(Slicing *slicing, int64_t groups, const volatile sig_atomic_t *should_stop);
