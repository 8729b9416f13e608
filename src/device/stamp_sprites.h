// Adds sprites to a canvas on the host, which is several times as quick as llvmpipe's atomics or its rasteriser.
#pragma once

#include "device/canvas.h"

typedef struct {
  Buffer *boxes;  // two float4 for each sprite, as shaders/points_splat.glsl places them
  Buffer *levels; // as shaders/points_sprite.glsl writes them; they were bound as the boxes were placed
  int level_side;
  Buffer *depths; // the canvas's, if they may hide a sprite; else NULL
} SpriteStamps;

// Their light is summed before it is rounded. The canvas has one sample.
bool sprites_stamp(Canvas *canvas, const SpriteStamps *stamps);
