// Pictures to and from files. Every save is atomic.
#pragma once

#include <stdint.h>

#include "device/canvas.h"
#include "io/options.h"

// stb counts bytes in an int.
enum { IMAGE_MAX_PIXELS = 1 << 28 };

// These two write a PNG, whatever the name. The first uses no device, so any thread may call it.
bool image_save_rgba(const char *path, const uint8_t *rgba, int width, int height, bool bottom_row_first);
bool image_save_canvas(const char *path, Canvas *canvas);

typedef enum { IMAGE_PNG, IMAGE_PNG_16, IMAGE_HDR } ImageFormat;

// Takes {rows, columns} of any type, or {rows, columns, channels} of single numbers.
bool image_save_buffer(const char *path, ImageFormat format, Buffer *buffer, bool flip);

// A new float4 buffer of {height, width} from the contents of a PNG, JPEG, BMP, TGA or HDR file.
Buffer *image_load(const uint8_t *file, size_t bytes, LoadOptions options);
