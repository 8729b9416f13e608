// What the ways of sorting share.
#pragma once

#include "ops/recipe.h"

// Keys of a scalar type, and as many values of any type, or NULL.
typedef struct {
  Buffer *keys, *values;
} SortColumns;

// `to` holds other buffers of the same types and sizes. If only it has values, they are ints, and get the position
// from 1 that each key had in its line; it then has no keys.
typedef struct {
  SortColumns to, from;
  Lines lines;
  bool descending;
} SortJob;

// What shaders/sort_order.glsl needs to know.
#define SORT_DEFINES(job, moves_keys, moves_values)                                                                    \
  {"KEY_BYTES", (job)->from.keys->type->bytes}, {"IS_REAL", !(job)->from.keys->type->whole},                           \
      {"IS_SIGNED", (job)->from.keys->type->lowest < 0}, {"DESCENDING", (job)->descending},                            \
      {"MOVES_KEYS", moves_keys}, {"NUMBERS", (moves_values) && !(job)->from.values}, {                                \
    "VALUE_BYTES", (moves_values) ? (job)->to.values->type->bytes : 0                                                  \
  }
