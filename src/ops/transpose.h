#pragma once

#include "device/buffer.h"

// Whatever its shape, `source` is taken as {rows, columns}. `result` is another buffer of its type and size.
bool transpose_buffer(Buffer *result, Buffer *source, int64_t rows, int64_t columns);
