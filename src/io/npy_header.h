// The start of a NumPy .npy file, which describes the array that follows.
#pragma once

#include <stddef.h>

#include "base/element.h"
#include "base/shape.h"
#include "io/input.h"

#define NPY_MAGIC "\x93NUMPY"

enum { NPY_MAX_RANK = 64, NPY_HEADER_ROOM = 256 };

typedef struct {
  char kind; // 'b', 'i', 'u' or 'f'
  int item_bytes;
  bool big_endian, fortran_order;
  bool is_complex; // its items are then the parts, along one more axis of 2, which is innermost in either order
  int rank;
  int64_t extent[NPY_MAX_RANK + 1];
  size_t data_bytes;
} NpyHeader;

// Succeeds only if all of the array's data follows.
bool npy_header_read(InputFile *input, NpyHeader *header);
// The narrowest type that holds every value of the file's, or as many as any does.
const ElementType *npy_header_type(const NpyHeader *header);
// Returns its length. `as_complex` matters to pairs only.
size_t npy_header_write(const ElementType *type, Shape shape, bool as_complex, char header[NPY_HEADER_ROOM]);
