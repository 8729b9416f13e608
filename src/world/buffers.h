// Buffers between processes, by way of the host. Each needs world_begin first, and a failure changes no buffer.
#pragma once

#include "device/buffer.h"

typedef enum { COMBINE_SUM, COMBINE_MIN, COMBINE_MAX } Combining;
extern const char *const combining_names[];
// Whether an extreme takes `later` in the place of `earlier`.
bool combining_prefers(Combining op, Number later, Number earlier);

// Combines each component over the processes, in the order of their ranks, so that all get the same bits. An extreme
// skips NaN, and is the first of equals.
bool world_allreduce(Buffer *buffer, Combining op);
bool world_broadcast(Buffer *buffer, int root);
// Returns a new buffer. The parts may differ in their first dimension.
Buffer *world_gather(Buffer *part);
// Fills the outer `rows` at each end from the nearest processes that have rows between theirs.
bool world_exchange(Buffer *buffer, int64_t rows, bool wraps);
