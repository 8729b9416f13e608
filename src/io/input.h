// Reads a regular file of known length. It is not mapped: another program that rewrote it would then crash this one.
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef struct InputFile {
  FILE *file;
  size_t bytes_left;
  bool (*read)(struct InputFile *input, void *data, size_t bytes); // in place of `file`, for a part of an archive
} InputFile;

// If it succeeds, fclose the file.
bool input_open(InputFile *input, const char *path);
bool input_read(InputFile *input, void *data, size_t bytes);
// The same, into a new block; NULL on failure.
void *input_read_new(InputFile *input, size_t bytes);
