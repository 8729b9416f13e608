// The options of loading and saving. Zero means default.
#pragma once

#include "base/element.h"

typedef struct {
  const ElementType *type; // for an array; NULL for the nearest, with which no value may change
  bool flip;               // reverses the first dimension
  bool as_stored;          // a JPEG is not turned as its EXIF says
} LoadOptions;

typedef struct {
  bool flip;
  bool as_complex;   // float2 and double2, in NumPy's files
  bool sixteen_bits; // for each channel of a PNG
} SaveOptions;
