// Points are splatted by atomics onto a grid of cells, which one covering draw resolves onto the canvas.
// If all points have one size, along each axis either a point marks `size` cells, or it marks one and each pixel
// gathers `size`. Many points then cost one atomic each, whatever their size.
// Points that must blend in their order are rasterised instead, as two triangles each, and so are a few opaque ones.
#pragma once

#include "ops/points_cloud.h"

bool cloud_draw(const Cloud *cloud);
