#include "io/image.h"

#include <endian.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "io/output.h"

// stb crashes if its HDR writer's allocation fails, and leaks if its PNG writer's last does. Those are made in advance.
static _Thread_local void *reserved;

static void *allocate(size_t bytes) {
  void *block = reserved ? reserved : memory_resize(NULL, bytes);
  reserved = NULL;
  return block;
}

// stb's own compressor is several times slower, and aborts when memory runs out.
static unsigned char *compress(const unsigned char *data, int bytes, int *packed_bytes) {
  enum { PNG_FRAME_BYTES = 57 }; // the signature, and three chunks less the pixels
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
  if (!compressor) {
    error_set("out of memory");
    return NULL;
  }
  size_t room = libdeflate_zlib_compress_bound(compressor, (size_t)bytes);
  unsigned char *packed = memory_resize(NULL, room);
  if (packed) *packed_bytes = (int)libdeflate_zlib_compress(compressor, data, (size_t)bytes, packed, room);
  libdeflate_free_compressor(compressor);
  reserved = packed ? memory_resize(NULL, (size_t)*packed_bytes + PNG_FRAME_BYTES) : NULL;
  if (!reserved) free(packed);
  return reserved ? packed : NULL;
}

#define STBIW_ZLIB_COMPRESS(data, bytes, packed_bytes, quality) compress(data, bytes, packed_bytes)
#define STBIW_CRC32(data, bytes) libdeflate_crc32(0, data, (size_t)(bytes))
#define STBIW_MALLOC allocate
#define STBIW_REALLOC memory_resize
#define STBIW_FREE free
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

// Trying all five filters on every row takes longer than the compression.
__attribute__((constructor)) static void choose_png_filter(void) {
  enum { FILTER_UP = 2 };
  stbi_write_force_png_filter = FILTER_UP;
}

// Rows from the top: levels for a PNG, high byte first, and floats for an HDR file.
typedef struct {
  const void *samples;
  int width, height, channels;
  int stride; // bytes from one row of a PNG to the next
} Samples;

static void write_part(void *output, void *data, int bytes) { output_write(output, data, (size_t)bytes); }

// stb writes 8 bits only, so it is given a picture of twice the width. The filter for rows takes no notice of pixels,
// which leaves only the header to correct.
static void write_with_16_bits(void *output, void *data, int bytes) {
  enum { CHUNK = 12, WIDTH = 16, DEPTH = 24, CHECKSUM = 29 };
  uint8_t *file = data;
  uint32_t word;
  memcpy(&word, file + WIDTH, sizeof word);
  memcpy(file + WIDTH, &(uint32_t){htobe32(be32toh(word) / 2)}, sizeof word);
  file[DEPTH] = 16;
  memcpy(file + CHECKSUM, &(uint32_t){htobe32(libdeflate_crc32(0, file + CHUNK, CHECKSUM - CHUNK))}, sizeof word);
  write_part(output, data, bytes);
}

static int sample_bytes(ImageFormat format) { return format == IMAGE_PNG ? 1 : format == IMAGE_PNG_16 ? 2 : 4; }

static bool check_size(const char *path, ImageFormat format, int64_t width, int64_t height) {
  int most = IMAGE_MAX_PIXELS / (format == IMAGE_PNG_16 ? 2 : 1);
  return (width > 0 && height > 0 && width * height <= most) ||
         fail("cannot save '%s': it would be %" PRId64 " by %" PRId64 ", and an image has from 1 to %d pixels", path,
              width, height, most);
}

static bool write_picture(const char *path, ImageFormat format, Samples p) {
  Output output;
  if (!output_open(&output, path)) return false;
  if (format != IMAGE_HDR) {
    return output_close(&output, stbi_write_png_to_func(format == IMAGE_PNG ? write_part : write_with_16_bits, &output,
                                                        p.width * sample_bytes(format), p.height, p.channels, p.samples,
                                                        p.stride));
  }
  reserved = memory_resize(NULL, 4 * (size_t)p.width);
  return output_close(
      &output, reserved && stbi_write_hdr_to_func(write_part, &output, p.width, p.height, p.channels, p.samples));
}

bool image_save_rgba(const char *path, const uint8_t *rgba, int width, int height, bool bottom_row_first) {
  if (!check_size(path, IMAGE_PNG, width, height)) return false;
  int stride = 4 * width;
  const uint8_t *top = bottom_row_first ? rgba + (size_t)(height - 1) * stride : rgba;
  return write_picture(path, IMAGE_PNG, (Samples){top, width, height, 4, bottom_row_first ? -stride : stride});
}

bool image_save_canvas(const char *path, Canvas *canvas) {
  Buffer *pixels = buffer_create(TYPE_UINT, shape_grid(canvas->height, canvas->width));
  const uint8_t *rgba = pixels && canvas_copy_pixels(canvas, pixels) ? buffer_read(pixels) : NULL;
  bool ok = rgba && image_save_rgba(path, rgba, canvas->width, canvas->height, true);
  buffer_release(pixels);
  return ok;
}

// NaN becomes 0.
static float clamped(float value, float most) {
  value = value > 0 ? value : 0;
  return value < most ? value : most;
}

// One row's numbers as floats, with 1 for white. False for a whole number that is no level of a PNG.
static bool row_as_floats(const ElementType *type, const void *row, size_t count, ImageFormat format, float *floats) {
  bool levels = format != IMAGE_HDR && type->whole && type != TYPE_BOOL;
  int white = !levels ? 1 : format == IMAGE_PNG || type == TYPE_BYTE ? UINT8_MAX : UINT16_MAX;
  for (size_t i = 0; i < count; i++) {
    Number number = element_get(type, row, i);
    if (levels && (number.integer < 0 || number.integer > white)) {
      return fail("it holds %" PRId64 ", and whole numbers in a PNG go from 0 to %d", number.integer, white);
    }
    floats[i] = (number.is_integer ? (float)number.integer : (float)number.real) / (float)white;
  }
  return true;
}

static void store_row(const float *restrict floats, size_t count, ImageFormat format, void *restrict row) {
  static const float hdr_most = 1e38f;
  if (format == IMAGE_PNG) {
    for (size_t i = 0; i < count; i++) ((uint8_t *)row)[i] = (uint8_t)(int)clamped(floats[i] * 255 + 0.5f, 255);
  } else if (format == IMAGE_PNG_16) {
    for (size_t i = 0; i < count; i++)
      ((uint16_t *)row)[i] = htobe16((uint16_t)(clamped(floats[i], 1) * 65535.0 + 0.5));
  } else {
    for (size_t i = 0; i < count; i++) ((float *)row)[i] = clamped(floats[i], hdr_most);
  }
}

// Two channels are red and green, as a shader would show them.
static void add_blue(const float *pairs, int width, float *triples) {
  for (size_t x = (size_t)width; x-- > 0;) {
    float red = pairs[2 * x], green = pairs[2 * x + 1];
    triples[3 * x] = red;
    triples[3 * x + 1] = green;
    triples[3 * x + 2] = 0;
  }
}

bool image_save_buffer(const char *path, ImageFormat format, Buffer *buffer, bool flip) {
  const ElementType *type = buffer->type;
  Shape shape = buffer->shape;
  int64_t channels = shape.rank == 2                            ? type->components
                     : shape.rank == 3 && type->components == 1 ? shape.extent[2]
                                                                : 0;
  if (!element_refuse_matrix(type, "an image")) return false;
  if (channels < 1 || channels > 4) {
    return fail("cannot save '%s': an image needs a 2-D buffer, {height, width}, and this %s buffer is %s", path,
                type->name, shape_text(shape).text);
  }
  const char *data = check_size(path, format, shape.extent[1], shape.extent[0]) ? buffer_read(buffer) : NULL;
  if (!data) return false;

  Samples picture = {NULL, (int)shape.extent[1], (int)shape.extent[0], channels == 2 ? 3 : (int)channels};
  size_t count = (size_t)picture.width * picture.channels, stride = count * sample_bytes(format);
  char *samples = memory_resize(NULL, stride * picture.height);
  float *scratch = samples ? memory_resize(NULL, count * sizeof(float)) : NULL;
  bool ok = scratch != NULL;
  for (int y = 0; ok && y < picture.height; y++) {
    const void *row = data + buffer_bytes(buffer) / picture.height * (flip ? picture.height - 1 - y : y);
    if (type->scalar != SCALAR_FLOAT) {
      ok = row_as_floats(type, row, picture.width * channels, format, scratch);
      row = scratch;
    }
    if (ok && channels == 2) add_blue(row, picture.width, scratch);
    if (ok) store_row(channels == 2 ? scratch : row, count, format, samples + stride * y);
  }
  picture.samples = samples;
  ok = ok ? write_picture(path, format, picture) : fail("cannot save '%s': %s", path, error_message());
  free(scratch);
  free(samples);
  return ok;
}
