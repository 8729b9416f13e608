// One entry of an argument map: what its key declares, and its value. Chains share it by reference.
#pragma once

#include "device/buffer.h"
#include "gpufor/key.h"

typedef struct Argument {
  Declaration declared;
  int references;
  bool is_set;
  Buffer *buffer;
  void *value; // a uniform's

  // The buffer of doubles that was given for floats, of which `buffer` is a copy; and their versions when last alike.
  Buffer *doubles;
  uint64_t doubles_version, copy_version;

  const void *declarer;       // the chain that the others have it from
  struct Argument *successor; // a reference: what the declarer has since taken from another chain in its place

  bool is_drawn;        // it is some GRAPHIC's output
  bool follows_canvas;  // it took its size from the canvas
  const void *sized_by; // the step that gave it its size, and does so again when what it reads changes size
  int64_t index_limit;  // for indices: one more than the highest, at `index_version` of the buffer
  uint64_t index_version;
} Argument;

// Starts unset.
Argument *argument_create(const Declaration *declaration);
Argument *argument_retain(Argument *argument);
void argument_release(Argument *argument);
// Takes a reference to the buffer; NULL unsets any argument.
void argument_set_buffer(Argument *argument, Buffer *buffer);
// Fails unless the argument has a value that can be used.
bool argument_check(const Argument *argument);
// Brings index_limit up to date.
bool argument_measure_indices(Argument *argument);
