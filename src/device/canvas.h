// An offscreen picture with 8 bits a channel and a depth buffer, counted by reference. Row 0 is the bottom one.
#pragma once

#include "device/buffer.h"

enum { CANVAS_MAX_SAMPLES = 16 };

// Pixels from the lowest left one. It may reach past a canvas's edges.
typedef struct {
  int x, y, width, height;
} Area;

typedef struct {
  unsigned framebuffer, color, depth;
} CanvasImages;

typedef struct Canvas {
  int width, height;
  int samples;                                // in each pixel
  float sample_places[CANVAS_MAX_SAMPLES][2]; // from a pixel's lowest left corner; only if there are several
  bool has_depth;                             // something was drawn with the depth test since the last clear
  bool is_pinned; // a program reaches the user's buffers by pixel, so a resized window must leave the size alone

  // The rest belongs to the device layer.
  int references;
  struct Taint *taint;  // reading and saving raise its fault; a window shows the picture regardless
  unsigned framebuffer; // what is drawn to
  // Pixels come and go through the plain images. They hold the picture too, unless there are several samples.
  CanvasImages plain, sampled;
} Canvas;

static inline Area canvas_area(const Canvas *canvas) { return (Area){0, 0, canvas->width, canvas->height}; }

// Starts opaque black. It has the least number of samples that the device offers from `samples` up, else its most.
Canvas *canvas_create(int64_t width, int64_t height, int64_t samples);
Canvas *canvas_retain(Canvas *canvas);
// Takes NULL too.
void canvas_release(Canvas *canvas);
// Stretches the picture and resets depth. On failure the canvas stays as it was.
bool canvas_resize(Canvas *canvas, int64_t width, int64_t height);

// Resets depth too.
void canvas_clear(Canvas *canvas, const float color[4]);
void canvas_clear_area(Canvas *canvas, Area area, const float color[4]);
// Fills `pixels`, of 4 * width * height bytes, with RGBA rows from the bottom up, without waiting for the device.
bool canvas_copy_pixels(Canvas *canvas, Buffer *pixels);
// The same for the depth of an area within the canvas: floats from 0 (near) to 1 (far), of one sample in each pixel.
bool canvas_copy_depths(Canvas *canvas, Area area, Buffer *depths);
// Replaces an area with RGBA rows from the bottom up.
bool canvas_write_pixels(Canvas *canvas, Buffer *pixels, Area area);
// These move an area within a canvas of one sample to and from the host, as such rows. The first waits for the device.
void canvas_fetch_area(const Canvas *canvas, Area area, void *pixels);
void canvas_store_area(Canvas *canvas, Area area, const void *pixels);
// Replaces an area with all of `source`, scaled by linear interpolation.
bool canvas_write_scaled(Canvas *canvas, const Canvas *source, Area area);
// Fills `picture`, a float4 buffer of {height, width}, top row first.
bool canvas_read(Canvas *canvas, Buffer *picture);
