// What range a buffer of whole numbers stays in.
#pragma once

#include "device/buffer.h"

// They include 0, and may be a little wider than need be.
typedef struct {
  double lowest, highest;
} Bounds;

static inline Bounds bounds_of_type(const ElementType *type) {
  return (Bounds){(double)type->lowest, (double)type->highest};
}

// Looks at the values of two buffers, and waits once.
bool bounds_measure(Buffer *const buffers[2], Bounds bounds[2]);
