// How the library suits its work to each kind of device. Any table gives right answers on any device.
#pragma once

#include "device/device.h"

typedef struct {
  // Invocations that work together through shared memory, a power of 4. It is 1 where barriers are slow.
  int team;

  struct {
    int group_size;
    int busy_groups, most_groups; // enough to keep the device busy; the most in one dispatch
    int most_steps;               // for one invocation
    int few_steps;                // up to this many go to a single group, which saves waking threads or a second pass
  } reduce;
} LibraryTuning;

// Needs the device open.
const LibraryTuning *library_tuning(void);
