// Sorting along lines, in either direction: first the order of the keys, then any buffer in that order.
#pragma once

#include "device/buffer.h"

// Gives each cell of `positions`, ints, the position from 1 along its line of the key that belongs there. The order is
// stable, with NaN last in both directions.
bool sort_positions(Buffer *positions, Buffer *keys, Lines lines, bool descending);
// `result` is another buffer of the source's type and size.
bool sort_gather(Buffer *result, Buffer *source, Buffer *positions, Lines lines);
