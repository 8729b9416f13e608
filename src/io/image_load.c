#include "io/image.h"

#include <libdeflate.h>
#include <setjmp.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/memory.h"
#include "io/exif.h"

// stb takes the end of a file for endless zeros, and misses some failed allocations. So its callbacks jump out of it
// at the first sign of trouble, and what it has allocated is listed here to be freed.
static struct {
  jmp_buf escape;
  void *blocks[32];
  const uint8_t *file;
  size_t bytes, position;
  const uint8_t *exif; // a JPEG's first such segment
  size_t exif_bytes;
  const char *window; // stb's look-ahead buffer, the only read that may come up short
} decoder;

enum { DECODER_STATE_BYTES = 1 << 16 };

#define give_up(...) (error_set(__VA_ARGS__), longjmp(decoder.escape, 1))

static void **entry_of(const void *block) {
  for (int i = 0; i < COUNT_OF(decoder.blocks); i++) {
    if (decoder.blocks[i] == block) return &decoder.blocks[i];
  }
  give_up("the image is damaged");
}

__attribute__((unused)) static void *resize_block(void *block, size_t bytes) {
  void **entry = entry_of(block), *resized = memory_resize(block, bytes);
  if (!resized) longjmp(decoder.escape, 1);
  // A damaged JPEG makes stb use tables that it never filled.
  if (!block && bytes <= DECODER_STATE_BYTES) memset(resized, 0, bytes);
  return *entry = resized;
}

static void free_block(void *block) {
  if (block) *entry_of(block) = NULL;
  free(block);
}

#define STBI_MALLOC(bytes) resize_block(NULL, bytes)
#define STBI_REALLOC resize_block
#define STBI_FREE free_block
#define STBI_ASSERT(holds) ((holds) ? (void)0 : give_up("the image is damaged"))
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_ONLY_BMP
#define STBI_ONLY_TGA
#define STBI_ONLY_HDR
#define STBI_NO_STDIO
#ifndef __clang_analyzer__ // it takes `window`, which is only compared, for a dangling pointer
#define STB_IMAGE_IMPLEMENTATION
// stb swaps two weights as it doubles the width of a 4:2:2 JPEG's colours, which tints the last column but one.
// The macro renames only its definition, so stb calls this function in its place.
static uint8_t *widen_by_stb(uint8_t *out, uint8_t *near, uint8_t *far, int width, int factor);
static uint8_t *stbi__resample_row_h_2(uint8_t *out, uint8_t *near, uint8_t *far, int width, int factor) {
  widen_by_stb(out, near, far, width, factor);
  if (width > 1) out[2 * width - 2] = (uint8_t)((near[width - 2] + 3 * near[width - 1] + 2) / 4);
  return out;
}
#define stbi__resample_row_h_2(...) widen_by_stb(__VA_ARGS__)
#endif
#include <stb/stb_image.h>

static int read_more(void *unused, char *data, int wanted) {
  (void)unused;
  if (!decoder.window) decoder.window = data;
  size_t count = MIN((size_t)wanted, decoder.bytes - decoder.position);
  if (data == decoder.window ? count == 0 : count < (size_t)wanted) give_up("the file is cut short");
  memcpy(data, decoder.file + decoder.position, count);
  decoder.position += count;
  return (int)count;
}

static void skip(void *unused, int count) {
  (void)unused;
  decoder.position += MIN((size_t)count, decoder.bytes - decoder.position);
}

static int at_end(void *unused) {
  (void)unused;
  return decoder.position == decoder.bytes;
}

static const stbi_io_callbacks *from_start(void) {
  static const stbi_io_callbacks callbacks = {read_more, skip, at_end};
  decoder.position = 0;
  decoder.window = NULL;
  return &callbacks;
}

static size_t big_endian(const uint8_t *bytes, int count) {
  size_t value = 0;
  for (int i = 0; i < count; i++) value = value << 8 | bytes[i];
  return value;
}

// stb ignores the checksums, and would give wrong pixels.
static void check_png(const uint8_t *file, size_t bytes) {
  enum { SIGNATURE = 8, FRAME = 12 };
  for (size_t at = SIGNATURE;;) {
    size_t length = at + FRAME <= bytes ? big_endian(file + at, 4) : bytes;
    if (at + FRAME + length > bytes) give_up("the file is cut short");
    const uint8_t *name = file + at + 4;
    if (libdeflate_crc32(0, name, 4 + length) != big_endian(name + 4 + length, 4)) {
      give_up("the image is damaged (wrong checksum at byte %zu)", at + 8 + length);
    }
    if (memcmp(name, "IEND", 4) == 0) return;
    at += FRAME + length;
  }
}

// Returns a bit for each table that a JPEG segment defines, at its number: from 0 for DC and from 16 for AC.
static uint32_t check_huffman_tables(const uint8_t *at, const uint8_t *end) {
  enum { CODE_LENGTHS = 16 };
  uint32_t defined = 0;
  for (size_t codes; at < end; at += 1 + CODE_LENGTHS + codes) {
    codes = 0;
    for (int i = 1; i <= CODE_LENGTHS && i < end - at; i++) codes += at[i];
    if (codes > 256 || 1 + CODE_LENGTHS + codes > (size_t)(end - at))
      give_up("the image is damaged (bad Huffman table)");
    defined |= 1u << (*at & 31);
  }
  return defined;
}

static void check_scan(const uint8_t *at, const uint8_t *end, uint32_t defined) {
  if (at == end || end - at != 4 + 2 * *at) give_up("the image is damaged (bad scan header)");
  bool has_dc = end[-3] == 0 && end[-1] >> 4 == 0, has_ac = end[-2] > 0;
  for (const uint8_t *tables = at + 2; tables < end - 3; tables += 2) {
    uint32_t needed = (uint32_t)has_dc << (*tables >> 4) | (uint32_t)has_ac << (16 + (*tables & 15));
    if (needed & ~defined)
      give_up("a Huffman table is missing: the JPEG is damaged, arithmetic-coded or a video frame");
  }
}

// stb overruns its memory on a table of more than 256 codes, and makes pixels up when a table or the scan is missing.
static void check_jpeg(const uint8_t *file, size_t bytes) {
  enum { HUFFMAN_TABLES = 0xc4, RESTART = 0xd0, END = 0xd9, SCAN = 0xda, APP1 = 0xe1 };
  uint32_t defined = 0;
  bool has_scan = false;
  for (size_t at = 2; at + 4 <= bytes; at++) {
    int marker = file[at + 1];
    if (file[at] != 0xff || marker == 0 || marker == 0xff || (marker >= RESTART && marker < END)) continue;
    if (marker == END) break;
    size_t end = at + 2 + MAX(big_endian(file + at + 2, 2), 2);
    if (end > bytes) give_up("the file is cut short");
    if (marker == HUFFMAN_TABLES) defined |= check_huffman_tables(file + at + 4, file + end);
    if (marker == SCAN) check_scan(file + at + 4, file + end, defined);
    if (marker == APP1 && !decoder.exif && end - at > 10 && memcmp(file + at + 4, "Exif\0", 6) == 0) {
      decoder.exif = file + at + 4;
      decoder.exif_bytes = end - at - 4;
    }
    has_scan = has_scan || marker == SCAN;
    at = end - 1;
  }
  if (!has_scan) give_up("the file is cut short");
}

typedef struct {
  const void *samples; // RGBA, top row first
  int width, height, sample_bytes;
} Decoded;

static bool starts_with(const char *signature) {
  return decoder.bytes >= strlen(signature) && memcmp(decoder.file, signature, strlen(signature)) == 0;
}

static bool decode(Decoded *image) {
  enum { SMALLEST_HEADER = 18 };
  if (setjmp(decoder.escape)) return false;
  bool png = starts_with("\x89PNG"), jpeg = starts_with("\xff\xd8") || starts_with("\xff\xff");
  if (png) check_png(decoder.file, decoder.bytes);
  if (jpeg) check_jpeg(decoder.file, decoder.bytes);
  int *width = &image->width, *height = &image->height;
  if (decoder.bytes > SMALLEST_HEADER && stbi_info_from_callbacks(from_start(), NULL, width, height, NULL)) {
    long long pixels = llabs((long long)*width * *height);
    // Each 64 pixels of a JPEG take at least a bit.
    if (jpeg && (size_t)pixels / 512 > decoder.bytes) return fail("the file is cut short");
    if (pixels > IMAGE_MAX_PIXELS) {
      return fail("it is %d by %d, and an image has at most %d pixels", *width, *height, IMAGE_MAX_PIXELS);
    }
  } else if (!png && !jpeg && !starts_with("BM") && !starts_with("#?R")) {
    return fail("it is not a .npy file or an archive, nor a PNG, JPEG, BMP, TGA or HDR image");
  }

  if (stbi_is_hdr_from_callbacks(from_start(), NULL)) {
    image->sample_bytes = sizeof(float);
    image->samples = stbi_loadf_from_callbacks(from_start(), NULL, width, height, NULL, 4);
  } else if (png && stbi_is_16_bit_from_callbacks(from_start(), NULL)) {
    image->sample_bytes = 2;
    image->samples = stbi_load_16_from_callbacks(from_start(), NULL, width, height, NULL, 4);
  } else {
    image->sample_bytes = 1;
    image->samples = stbi_load_from_callbacks(from_start(), NULL, width, height, NULL, 4);
  }
  if (!image->samples) return fail("the image is damaged, or of an unsupported kind (%s)", stbi_failure_reason());
  return (*width > 0 && *height > 0) || fail("the image is damaged (it has no pixels)");
}

static void convert_row(const void *restrict row, int sample_bytes, size_t count, float *restrict floats) {
  if (sample_bytes == 1) {
    for (size_t i = 0; i < count; i++) floats[i] = (float)((const uint8_t *)row)[i] / UINT8_MAX;
  } else if (sample_bytes == 2) {
    for (size_t i = 0; i < count; i++) floats[i] = (float)((const uint16_t *)row)[i] / UINT16_MAX;
  } else {
    memcpy(floats, row, count * sizeof(float));
  }
}

// Only a JPEG is turned, so the samples are bytes. A band of rows goes at a time, whose pixels share cache lines.
static void convert_turned(Decoded image, Orientation turn, float *floats) {
  enum { BAND = 32 };
  ptrdiff_t width = image.width, height = image.height;
  for (ptrdiff_t top = 0; top < height; top += BAND) {
    for (ptrdiff_t x = 0; x < width; x++) {
      for (ptrdiff_t y = top; y < MIN(top + BAND, height); y++) {
        ptrdiff_t to_x = turn.mirrors_x ? width - 1 - x : x, to_y = turn.mirrors_y ? height - 1 - y : y;
        convert_row((const uint8_t *)image.samples + 4 * (y * width + x), 1, 4,
                    floats + 4 * (turn.transposes ? to_x * height + to_y : to_y * width + to_x));
      }
    }
  }
}

static void convert_rows(Decoded image, bool flip, float *floats) {
  size_t count = 4 * (size_t)image.width;
  for (int y = 0; y < image.height; y++) {
    convert_row((const char *)image.samples + count * image.sample_bytes * y, image.sample_bytes, count,
                floats + count * (flip ? image.height - 1 - y : y));
  }
}

static Buffer *to_buffer(Decoded image, LoadOptions options) {
  Orientation turn = {0};
  if (decoder.exif && image.sample_bytes == 1 && !options.as_stored &&
      !exif_orientation(decoder.exif, decoder.exif_bytes, &turn))
    return NULL;
  *(turn.transposes ? &turn.mirrors_x : &turn.mirrors_y) ^= options.flip;
  Buffer *buffer = buffer_create(TYPE_FLOAT4, turn.transposes ? shape_grid(image.width, image.height)
                                                              : shape_grid(image.height, image.width));
  float *floats = buffer ? buffer_stage(buffer, 0, buffer->size) : NULL;
  if (!floats) {
    buffer_release(buffer);
    return NULL;
  }
  if (turn.transposes || turn.mirrors_x) {
    convert_turned(image, turn, floats);
  } else {
    convert_rows(image, turn.mirrors_y, floats);
  }
  return buffer;
}

Buffer *image_load(const uint8_t *file, size_t bytes, LoadOptions options) {
  decoder.file = file;
  decoder.bytes = bytes;
  decoder.exif = NULL;
  Decoded image = {0};
  Buffer *buffer = decode(&image) ? to_buffer(image, options) : NULL;
  for (int i = 0; i < COUNT_OF(decoder.blocks); i++) free_block(decoder.blocks[i]);
  return buffer;
}
