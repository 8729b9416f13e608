// Draws a cloud of points: squares, circles, spheres or sprites.
#pragma once

#include "ops/points_cloud.h"

// How many points a buffer of positions holds.
bool points_count(Buffer *positions, int64_t *count);
bool points_draw(Canvas *canvas, const Points *points);
