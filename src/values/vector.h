// Immutable vectors of two to four numbers: what a floatN or doubleN element reads as.
#pragma once

#include "values/bind.h"

typedef struct {
  const Class *class;
  int count;
  double components[4];
} Vector;

extern const Class vector_class;

// Pushes a vector of zeros, for the caller to fill.
static inline Vector *vector_push(lua_State *L, int count) {
  Vector *vector = class_new(L, &vector_class, sizeof *vector, 0);
  vector->count = count;
  return vector;
}
