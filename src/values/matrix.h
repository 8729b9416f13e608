// Immutable square matrices of order 2 to 4 as Lua values. To values/list.h one is a list of numbers, column by column.
#pragma once

#include "base/mat4.h"
#include "values/bind.h"

typedef struct {
  const Class *class;
  int order;
  double entries[16]; // row r of column c is at order * c + r
} Matrix;

enum { MATRIX_LEAST_ORDER = 2, MATRIX_MOST_ORDER = 4 };

// By order.
extern const Class matrix_classes[];

// NULL if the value is no matrix.
const Matrix *matrix_test(lua_State *L, int index);
// Pushes a matrix of zeros, for the caller to fill.
Matrix *matrix_push(lua_State *L, int order);
const ElementType *matrix_type(const Matrix *matrix);

void mat4_push(lua_State *L, Mat4 value);
