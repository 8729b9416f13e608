// Files built into the binary, by their path in the source tree: "shaders/faults.glsl", "lua/gpuhost/boot.lua".
#pragma once

#include <stddef.h>

typedef struct {
  const char *path;
  const char *text, *end; // `end` is at a NUL that follows the file
} EmbeddedFile;

// Ends with a NULL path.
extern const EmbeddedFile embedded_files[];

// Each gives NULL if there is no such file.
const EmbeddedFile *embedded_file(const char *path);
const char *embedded_text(const char *path);
