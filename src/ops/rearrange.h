// Copies a buffer with its axes swapped or stretched.
#pragma once

#include "device/buffer.h"

// A step along axis d of `result`, taken as `shape`, is one of strides[d] elements in `source`, another buffer of the
// same type.
bool rearrange_buffer(Buffer *result, Shape shape, Buffer *source, const int64_t strides[SHAPE_MAX_RANK],
                      const char *label);
