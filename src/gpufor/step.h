// One KERNEL or GRAPHIC of a chain: its listing, and the program made from it.
#pragma once

#include "gpufor/translate.h"

// The arguments that a step's positions refer to. They are only ever added to.
typedef struct {
  Argument **items;
  int count;
} Arguments;

typedef struct {
  Listing listing;
  const char *name; // or NULL
  bool depth_test, view_source;
  bool is_one_shot; // with nothing read at the index, the output is as long as all the arrays
} StepDesc;

typedef struct {
  StepDesc desc;
  Arena arena;
  bool is_enabled;
  Translation translation;
  uint64_t doubted;
  Program *program;  // NULL while an array that it reads is undeclared
  Program *stamping; // of the translation's `stamping`, or NULL
} Step;

// Copies what `desc` points to, and compiles.
Step *step_create(const StepDesc *desc, Arguments arguments);
// Takes a Step or NULL; untyped, to serve as a Cache's `release`.
void step_free(void *step);
// Makes `program` the one that checks the subscripts whose premises are `doubted`.
bool step_compile(Step *step, Arguments arguments, uint64_t doubted);

// run.c. A GRAPHIC draws a vertex for each element of `vertices`; if that is NULL, by the indices or its attributes.
bool step_run(Step *step, Arguments arguments, Canvas *canvas, Argument *vertices);
// Gives an unset output of a GRAPHIC the canvas's size, and keeps it so.
bool argument_fit_canvas(Argument *argument, const Canvas *canvas);
