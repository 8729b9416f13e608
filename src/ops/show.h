// Fills an area of a canvas with a picture of a buffer: an image, a heat map or a line plot, as its type and shape
// suggest.
#pragma once

#include "device/canvas.h"
#include "ops/show_colormap.h"

typedef enum { FIT_BY_KIND, FIT_STRETCH, FIT_KEEP_PROPORTIONS } Fit;

typedef struct {
  Colormap colormap;
  bool has_range;
  double range[2]; // finite and different; the first may be the greater
  Area area;
  Fit fit;
  bool smooth; // enlarged cells blend into each other
} ShowOptions;

// What stands for white, or opaque, in an image of this type.
double show_full_intensity(const ElementType *type);

bool show_buffer(Canvas *canvas, Buffer *buffer, const ShowOptions *options);
