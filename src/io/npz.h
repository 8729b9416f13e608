// Named buffers to and from NumPy's .npz archives. A member's name is only ever a key, and never reaches a file system.
#pragma once

#include "device/buffer.h"
#include "io/input.h"
#include "io/options.h"

enum { NPZ_MAX_MEMBERS = 50000, NPZ_MAX_NAME_BYTES = 1000 };

typedef struct {
  char *name; // less ".npy"
  Buffer *buffer;
} Member;

// Start from {0}. It owns the names, and a reference to each buffer.
typedef struct {
  Member *members;
  int count;
} Archive;

bool archive_add(Archive *archive, const char *name, size_t name_bytes, Buffer *buffer);
// Leaves it empty.
void archive_clear(Archive *archive);

// Both leave the members in the order of their names.
bool npz_load(InputFile *input, LoadOptions options, Archive *archive);
bool npz_save(const char *path, Archive *archive, SaveOptions options);
