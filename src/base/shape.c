#include "base/shape.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

int64_t shape_size(Shape shape) {
  int64_t size = 1;
  for (int d = 0; d < shape.rank; d++) {
    if (__builtin_mul_overflow(size, shape.extent[d], &size)) size = INT64_MAX;
  }
  return size;
}

bool shape_equal(Shape a, Shape b) {
  if (a.rank != b.rank) return false;
  for (int d = 0; d < a.rank; d++) {
    if (a.extent[d] != b.extent[d]) return false;
  }
  return true;
}

Shape shape_part(Shape shape, int first, int end) {
  Shape part = {0};
  for (int d = first; d < end; d++) part.extent[part.rank++] = shape.extent[d];
  return part;
}

bool shape_broadcast(Shape *shape, Shape other) {
  Shape wide = shape->rank >= other.rank ? *shape : other, narrow = shape->rank >= other.rank ? other : *shape;
  for (int d = 0; d < narrow.rank; d++) {
    int64_t *extent = &wide.extent[wide.rank - narrow.rank + d];
    if (*extent == 1) *extent = narrow.extent[d];
    if (*extent != narrow.extent[d] && narrow.extent[d] != 1) return false;
  }
  *shape = wide;
  return true;
}

Lines shape_lines(Shape shape, int axis) {
  return (Lines){shape_size(shape_part(shape, 0, axis)), shape.extent[axis],
                 shape_size(shape_part(shape, axis + 1, shape.rank))};
}

ShapeText shape_text(Shape shape) {
  ShapeText result = {{0}};
  size_t used = 0;
  for (int d = 0; d < shape.rank; d++) {
    used +=
        (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64, d ? "x" : "", shape.extent[d]);
  }
  return result;
}

Grid shape_as_grid(Shape shape) {
  int64_t size = shape_size(shape);
  if (shape.rank == 1 || size == 0) {
    int32_t side = (int32_t)ceil(sqrt((double)size));
    return (Grid){side, side};
  }
  int64_t width = shape.extent[shape.rank - 1];
  return (Grid){(int32_t)width, (int32_t)(size / width)};
}
