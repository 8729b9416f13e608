// One matrix product, as a caller asks for it.
#pragma once

#include "ops/matmul_arithmetic.h"
#include "ops/matmul_tile.h"

typedef struct {
  Arithmetic arithmetic;
  int64_t m, k, n;
  Shape a_stack, b_stack, stack; // the axes before the matrices, if any; the first two broadcast to the third
  Buffer *a, *b;                 // matrices of m by k, and of k by n, whatever the buffers' shapes
  Buffer *out;                   // matrices of m by n, of the result's type; it may be `a` or `b`
  int64_t parts;                 // slices of k that are summed apart and then combined; 0 to choose
  // For the tuner and the tests; zero means choose.
  const Tile *tile;
  int64_t window; // the most elements of a matrix that one dispatch sees
} Product;

// Sets the product's sizes and the result's shape from a and b. A vector is a row on the left and a column on the
// right, and that axis is left out of the result.
bool product_measure(Product *product, Shape *result);
