// One call's points on their way to a canvas, for the files points*.c.
#pragma once

#include "ops/points.h"
#include "ops/vectors.h"

typedef struct {
  Canvas *canvas;
  const Points *points;
  Vectors positions, colors;
  Buffer *counter; // its first int is the count; NULL if the host knows that
  Buffer *levels;  // of the sprite, or NULL
  int level_side;
} Cloud;

// points_passes.c
bool cloud_draw(const Cloud *cloud);

// points_sprite.c
// Fails unless the buffer is an image. `side` is its longer one, or POINT_MAX_SIZE if that is less.
bool sprite_measure(const Buffer *image, int *side);
// A new buffer of `count` square copies of the image, of `side`, half that and so on, which start side^2 cells apart.
// They are float4, with colours premultiplied by their alpha, and go from the bottom row up.
Buffer *sprite_create_levels(Buffer *image, int side, int count);
