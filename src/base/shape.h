// The extent of a buffer or a loop: up to six dimensions, rows first.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SHAPE_MAX_RANK = 6 };

typedef struct {
  int rank;
  int64_t extent[SHAPE_MAX_RANK];
} Shape;

typedef struct {
  char text[21 * SHAPE_MAX_RANK];
} ShapeText;

static inline Shape shape_flat(int64_t count) { return (Shape){1, {count}}; }
static inline Shape shape_grid(int64_t rows, int64_t columns) { return (Shape){2, {rows, columns}}; }
static inline int64_t divide_rounding_up(int64_t count, int64_t part) { return (count + part - 1) / part; }

// The number of cells; INT64_MAX if there are more.
int64_t shape_size(Shape shape);
bool shape_equal(Shape a, Shape b);
// The shape's axes from `first` up to, but not including, `end`, counted from 0. It may have none, and then one cell.
Shape shape_part(Shape shape, int first, int end);
// Widens `shape` by NumPy's rule: the last axes line up, and one that is missing or 1 long stretches. False, with no
// message and no change, if the two do not fit.
bool shape_broadcast(Shape *shape, Shape other);
// "5" or "2x3", for messages: shape_text(shape).text.
ShapeText shape_text(Shape shape);

// Cells seen as outer * inner lines, each of `length` cells that lie `inner` apart.
typedef struct {
  int64_t outer, length, inner;
} Lines;

Lines shape_lines(Shape shape, int axis);

// How GLSL text sees a buffer in two dimensions: a flat one as the smallest square that holds it.
typedef struct {
  int32_t width, height;
} Grid;

Grid shape_as_grid(Shape shape);
