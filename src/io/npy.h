// Buffers to and from NumPy's .npy files.
#pragma once

#include "device/buffer.h"
#include "io/input.h"
#include "io/options.h"

// A new buffer from a file.
Buffer *npy_load(InputFile *input, LoadOptions options);
bool npy_save(const char *path, Buffer *buffer, SaveOptions options);
// Hands the file's bytes to `write`, in order. Fails only if the buffer cannot be read.
bool npy_write(Buffer *buffer, SaveOptions options, void (*write)(void *target, const void *data, size_t bytes),
               void *target);
