// What goes into the translator, and what comes out.
#pragma once

#include "device/draw.h"
#include "gpufor/argument.h"
#include "gpufor/passage.h"

enum { MAX_OUTPUTS = 15, MAX_PREMISES = 64 };

// A KERNEL uses the first two; a GRAPHIC has them for its vertex stage.
enum { PASSAGE_HEAD, PASSAGE_BODY, PASSAGE_FRAGMENT_HEAD, PASSAGE_FRAGMENT, PASSAGE_COUNT };

// A KERNEL or a GRAPHIC as the user declared it.
typedef struct {
  bool is_graphic;
  const char *label;
  Index index;
  Passage passages[PASSAGE_COUNT];
  int outputs[MAX_OUTPUTS], output_count; // positions among the arguments
  Blend blend;
  DrawMode draw_mode;
} Listing;

// A count that is known before a run.
typedef struct {
  enum { LIMIT_NONE, LIMIT_CONSTANT, LIMIT_LENGTH, LIMIT_UNIFORM, LIMIT_OWN } kind;
  int value; // the constant, or an argument's position
} Limit;

// What lets subscripts of an array go unchecked: it has at least `limit` elements. For LIMIT_OWN, it has an element
// at the index of every cell, pixel or vertex.
typedef struct {
  int argument;
  Limit limit;
} Premise;

// What the text does with an argument.
typedef struct {
  bool is_used, is_read_at_index, is_always_read_at_index;
  bool is_reached_by_width; // through coordinates made from uBufferWidth
  bool needs_square_grid;   // through coordinates made from a plain width
} Use;

// What to put in a slot.
typedef struct {
  enum { FEED_BUFFER, FEED_VALUE, FEED_SIZE, FEED_GRID, FEED_DIVISOR, FEED_BUFFER_WIDTH } kind;
  int argument;
} Feed;

typedef struct {
  Arena arena;
  ProgramDesc desc;
  // A GRAPHIC's two stages as one program for device/stamp.h, whose first slots are the same. It has no text unless
  // all of a point's fragments are alike, and the device gains by it.
  ProgramDesc stamping;
  Feed *feeds; // one for each slot
  Use *uses;   // one for each argument
  int use_count;
  Premise premises[MAX_PREMISES];
  int premise_count;
  bool uses_grid, uses_buffer_width;
  bool keeps_outputs;          // a KERNEL may discard
  bool reads_undeclared_array; // why it failed, if it did
} Translation;

// A whole shader with its macros expanded, for checks of its structure: where the driver's own macros choose between
// branches of an #if, it has them all. Free the translation's arena afterwards, on failure too.
bool translate_preview(Translation *translation, const Passage *passage, Source *expanded);
