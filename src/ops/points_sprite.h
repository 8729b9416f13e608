// A sprite's image at the sizes that points need.
#pragma once

#include "ops/points_cloud.h"

// Fails unless the buffer is an image. `side` is its longer one, or POINT_MAX_SIZE if that is less.
bool sprite_measure(const Buffer *image, int *side);
// A new buffer of `count` square copies of the image, of `side`, half that and so on, which start side^2 cells apart.
// They are float4, with colours premultiplied by their alpha, and go from the bottom row up.
Buffer *sprite_create_levels(Buffer *image, int side, int count);
