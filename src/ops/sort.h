// A stable sort over all of a buffer's elements: ascending, with -0.0 equal to 0.0 and NaN last.
#pragma once

#include "device/buffer.h"

// Keys of a scalar type, and as many values of any type, or NULL.
typedef struct {
  Buffer *keys, *values;
} SortColumns;

// `sorted` holds other buffers of the same types and sizes. Keys differ only in their lowest `key_bits` bits.
bool sort_columns(SortColumns sorted, SortColumns source, int key_bits);
