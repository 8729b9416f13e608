// The headless EGL context that all computing and drawing runs in.
#pragma once

#include <stdbool.h>

enum { CONTEXT_MAX_DEVICES = 16 };

typedef struct {
  char name[256];
  bool usable; // offers OpenGL 4.3
} ContextDevice;

typedef void (*GlFunction)(void);

// Makes an OpenGL 4.3 core context current. `choice` is a position in context_list, from 1, or part of a
// device's name; NULL takes the strongest, or under a launcher the one that is this process's by its place.
bool context_open(const char *choice);
void context_close(void);
GlFunction context_function(const char *name);

// Fills `devices`, hardware first, and returns their count; -1 on failure.
int context_list(ContextDevice devices[CONTEXT_MAX_DEVICES]);
