// Buffers to and from files of any known format.
#pragma once

#include "io/npz.h"

// What a file holds: one buffer, or with none an archive's. Start from {0}.
typedef struct {
  Buffer *buffer;
  Archive archive;
} Contents;

// The contents tell the format. Clear them after a failure too.
bool file_load(const char *path, LoadOptions options, Contents *contents);
void contents_clear(Contents *contents);
// The extension tells the format.
bool file_save(const char *path, Buffer *buffer, SaveOptions options);
bool file_save_archive(const char *path, Archive *archive, SaveOptions options);
