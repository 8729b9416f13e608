// Tells what kind of array a captured Lua list makes.
#pragma once

#include "values/bind.h"

typedef struct {
  const ElementType *type; // NULL until an item has been seen
  Shape shape;
  bool inherits; // its metatable may give items beyond its own
} ListKind;

// Fails, saying why, if it makes none.
bool list_classify(lua_State *L, int index, ListKind *list);
