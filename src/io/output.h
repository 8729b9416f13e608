// Writes a file whole or not at all: the bytes go to a temporary file beside it, which takes its name at the end.
#pragma once

#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
  FILE *file;
  const char *path;
  char target[PATH_MAX];         // `path` with its links followed
  char temporary[PATH_MAX + 48]; // empty for a device or a pipe, which is written in place
  bool is_new;
  int problem; // the first errno
  sigset_t old_mask;
} Output;

// If it succeeds, output_close must follow on the same thread.
bool output_open(Output *output, const char *path);
// Says how long the file will be, which makes writing it quicker.
void output_expect(Output *output, size_t bytes);
// A failure is kept for output_close.
void output_write(Output *output, const void *data, size_t bytes);
// The same, as a callback.
static inline void output_sink(void *output, const void *data, size_t bytes) { output_write(output, data, bytes); }
// With `keep` false, or after a failed write, the old file stays as it was and the result is false.
bool output_close(Output *output, bool keep);

// Whether the name ends in `extension` (".png"), in either letter case.
bool path_has_extension(const char *path, const char *extension);
