// An offscreen picture with 8 bits a channel and a depth buffer, counted by reference. Row 0 is the bottom one.
#pragma once

#include "device/buffer.h"

typedef struct Canvas {
  int width, height;
  bool has_depth; // something was drawn with the depth test since the last clear
  bool is_pinned; // a program reaches the user's buffers by pixel, so a resized window must leave the size alone

  // The rest belongs to the device layer.
  int references;
  struct Taint *taint; // reading and saving raise its fault; a window shows the picture regardless
  unsigned framebuffer, color, depth;
} Canvas;

// Starts opaque black.
Canvas *canvas_create(int64_t width, int64_t height);
Canvas *canvas_retain(Canvas *canvas);
// Takes NULL too.
void canvas_release(Canvas *canvas);
// Stretches the picture and resets depth. On failure the canvas stays as it was.
bool canvas_resize(Canvas *canvas, int64_t width, int64_t height);

// Resets depth too.
void canvas_clear(Canvas *canvas, const float color[4]);
// Fills `pixels`, of 4 * width * height bytes, with RGBA rows from the bottom up, without waiting for the device.
bool canvas_copy_pixels(Canvas *canvas, Buffer *pixels);
// The same for depth: floats from 0 (near) to 1 (far).
bool canvas_copy_depths(Canvas *canvas, Buffer *depths);
// Replaces a rectangle, whose lowest left pixel is (x, y), with RGBA rows from the bottom up.
bool canvas_write_pixels(Canvas *canvas, Buffer *pixels, int x, int y, Grid extent);
// Replaces such a rectangle with all of `source`, scaled by linear interpolation.
bool canvas_write_scaled(Canvas *canvas, const Canvas *source, int x, int y, Grid extent);
// Fills `picture`, a float4 buffer of {height, width}, top row first.
bool canvas_read(Canvas *canvas, Buffer *picture);
