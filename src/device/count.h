// How many things to draw, which perhaps only the device knows.
#pragma once

#include "device/buffer.h"

// Items are taken `step` at a time, less the first `skipped`, and each such group makes `vertices`.
typedef struct {
  int skipped, step, vertices;
} Grouping;

typedef struct {
  int64_t number;    // with a cell, the most that it may hold
  Buffer *cell;      // one int, which is never read back; or NULL
  const char *where; // "script.lua:12", for the fault of a cell that is out of range
  Grouping grouping; // zeros for a vertex to each item
} Count;

// The vertices that `number` items make.
int64_t count_vertices(const Count *count);

// A new buffer of ints for Draw's `command`, whose first is the number of vertices. A cell that is out of range counts
// as 0, and is a fault. `instances` is NULL for one.
Buffer *count_settle(const Count *count, const Count *instances);
