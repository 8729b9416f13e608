// A cloud of points, as a caller describes it and as it is drawn.
#pragma once

#include "device/count.h"
#include "ops/paint.h"
#include "ops/vectors.h"

// A point's pixels are one loop, which must stay under llvmpipe's cap of 65,535 turns.
enum { POINT_MAX_SIZE = 255 };

typedef enum { POINT_SQUARE, POINT_CIRCLE, POINT_SPHERE } PointShape;

// `positions` and `colors` are buffers of floatN, or of float with a row for each point.
typedef struct {
  Buffer *positions;
  Count count;    // of the first positions that are drawn
  Buffer *colors; // NULL for `color`
  float color[4];
  float camera[16];  // column-major
  int size;          // in pixels, up to POINT_MAX_SIZE; 0 for the sprite's own, or else 1
  Buffer *sizes;     // numbers, one for each point; NULL for `size`
  const char *where; // the line that a fault of `sizes` is to name
  PointShape shape;
  Buffer *sprite; // an image, or NULL
  Paint paint;
} Points;

// One call's points on their way to a canvas.
typedef struct {
  Canvas *canvas;
  const Points *points;
  Vectors positions, colors;
  Buffer *counter; // its first int is the count; NULL if the host knows that
  Buffer *levels;  // of the sprite, or NULL
  int level_side;
  const char *size_fault;
} Cloud;
