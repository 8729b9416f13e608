// Which way up a photograph is, by libexif. That is under the LGPL, so it is not built in but loaded at first use.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How to reach the upright picture from the stored one. The mirrors come first.
typedef struct {
  bool mirrors_x, mirrors_y, transposes;
} Orientation;

// `segment` is a JPEG's APP1, from its "Exif" on. One that is damaged, or says nothing, leaves the picture as it is.
bool exif_orientation(const uint8_t *segment, size_t bytes, Orientation *orientation);
