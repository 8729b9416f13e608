// How much a deflate stream (RFC 1951) unpacks to. It takes no memory, and time in proportion to the packed size: zlib
// would have to produce every byte, which for a stream of 2 MB can be seconds of work.
#pragma once

#include <stdint.h>

#include "io/input.h"

// Reads the stream to its end. Returns -1, with no message, if it is cut short or malformed.
int64_t deflate_size(InputFile *packed);
