// Immutable vectors of two to four numbers: what a floatN or doubleN element reads as.
#pragma once

#include "bind/bind.h"

typedef struct {
  const Class *class;
  int count;
  double components[4];
} Vector;

extern const Class vector_class;

// Pushes a vector of zeros, for the caller to fill.
Vector *vector_push(lua_State *L, int count);
