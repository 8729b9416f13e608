// Positions and colours, as the drawing calls take them.
#pragma once

#include "device/buffer.h"

// A buffer seen as one vector for each point.
typedef struct {
  Buffer *buffer;
  const ElementType *type;
  int64_t count;
  int stride; // the buffer's own elements to a vector
} Vectors;

// Takes vectors of at least `fewest` numbers, or rows of as many. `what` names the buffer in messages.
bool vectors_see(Vectors *vectors, Buffer *buffer, int fewest, const char *what);
