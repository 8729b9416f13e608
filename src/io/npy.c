#include "io/npy.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/memory.h"
#include "io/npy_header.h"
#include "io/output.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "buffers are read and written as little-endian");

enum { AXES = SHAPE_MAX_RANK + 1, RUN = 256, LONGEST_ITEM = sizeof(long double) };

// The array as AXES dimensions in the buffer's order, the unused ones first, with the file's step in bytes for each.
typedef struct {
  const uint8_t *first;
  int64_t extent[AXES], step[AXES];
} Layout;

static Layout layout_of(const NpyHeader *header, const uint8_t *data, bool flip) {
  Layout layout = {data};
  int unused = AXES - header->rank;
  for (int d = 0; d < unused; d++) layout.extent[d] = 1;
  int64_t step = header->item_bytes;
  for (int i = 0; i < header->rank; i++) {
    int d = header->fortran_order ? (i + header->rank - header->is_complex) % header->rank : header->rank - 1 - i;
    layout.extent[unused + d] = header->extent[d];
    layout.step[unused + d] = step;
    step *= header->extent[d];
  }
  if (flip && header->rank > 0) {
    layout.first += (layout.extent[unused] - 1) * layout.step[unused];
    layout.step[unused] *= -1;
  }
  // Dimensions that follow on in the file become one, so that runs are long.
  for (int d = AXES - 2; d >= unused && layout.step[d] == layout.extent[AXES - 1] * layout.step[AXES - 1]; d--) {
    layout.extent[AXES - 1] *= layout.extent[d];
    layout.extent[d] = 1;
  }
  return layout;
}

static inline void gather_items(uint8_t *to, const uint8_t *from, int64_t step, int count, int bytes, bool reverse) {
  if (reverse) {
    for (int i = 0; i < count; i++) {
      for (int b = 0; b < bytes; b++) to[i * bytes + b] = from[i * step + bytes - 1 - b];
    }
  } else {
    for (int i = 0; i < count; i++) memcpy(to + i * bytes, from + i * step, (size_t)bytes);
  }
}

// Packs items in this machine's byte order. Each constant width gets a loop of its own.
static void gather(const NpyHeader *header, uint8_t *to, const uint8_t *from, int64_t step, int count) {
  switch (header->item_bytes) {
  case 1: gather_items(to, from, step, count, 1, false); break;
  case 2: gather_items(to, from, step, count, 2, header->big_endian); break;
  case 4: gather_items(to, from, step, count, 4, header->big_endian); break;
  case 8: gather_items(to, from, step, count, 8, header->big_endian); break;
  default: gather_items(to, from, step, count, LONGEST_ITEM, header->big_endian);
  }
}

static float half_to_float(uint16_t half) {
  union {
    uint32_t bits;
    float value;
  } number = {(half & 0x7fffu) << 13};
  number.value *= 0x1p112f; // the difference between the two exponents' biases
  if ((half & 0x7c00) == 0x7c00) number.bits |= 0x7f800000;
  number.bits |= (half & 0x8000u) << 16;
  return number.value;
}

// One run of items, of any type.
typedef union {
  uint8_t u1[RUN * LONGEST_ITEM];
  int8_t i1[RUN];
  int16_t i2[RUN];
  uint16_t u2[RUN];
  int32_t i4[RUN];
  int64_t i8[RUN];
  float f4[RUN];
  double f8[RUN];
  long double longest[RUN];
} Chunk;

// Whether the file's items are other than the nearest type's, bit for bit.
static bool needs_widening(const NpyHeader *header) {
  return header->item_bytes != npy_header_type(header)->bytes || header->kind == 'b' ||
         (header->kind == 'u' && header->item_bytes == 8);
}

// To the nearest type. Returns how many items came through: fewer than `count` at one that it cannot hold.
static int widen(const NpyHeader *header, const Chunk *restrict from, Chunk *restrict to, int count, bool may_round) {
  int i = 0;
  if (header->kind == 'b') {
    for (; i < count; i++) to->u1[i] = from->u1[i] != 0;
  } else if (header->item_bytes == 1) {
    for (; i < count; i++) to->i4[i] = (int32_t)from->i1[i];
  } else if (header->item_bytes == 2 && header->kind == 'f') {
    for (; i < count; i++) to->f4[i] = half_to_float(from->u2[i]);
  } else if (header->item_bytes == 2) {
    for (; i < count; i++) to->i4[i] = header->kind == 'i' ? from->i2[i] : from->u2[i];
  } else if (header->kind == 'u') {
    for (; i < count && from->i8[i] >= 0; i++) to->i8[i] = from->i8[i];
  } else {
    for (; i < count; i++) {
      to->f8[i] = (double)from->longest[i];
      if (!may_round && to->f8[i] != from->longest[i] && !isnan(to->f8[i])) break;
    }
  }
  return i;
}

typedef struct {
  NpyHeader header;
  const ElementType *nearest, *type;
  bool may_round;
  uint8_t *data; // the buffer's
} Loading;

// Fills the scalars from `first` on.
static bool load_run(const Loading *load, const uint8_t *from, int64_t step, int64_t first, int count) {
  const NpyHeader *header = &load->header;
  bool widens = needs_widening(header), converts = load->nearest->scalar != load->type->scalar;
  uint8_t *to = load->data + first * load->type->component->bytes;
  Chunk packed, wide;
  gather(header, widens || converts ? packed.u1 : to, from, step, count);
  int done = widens ? widen(header, &packed, &wide, count, load->may_round) : count;
  if (done < count) {
    return fail("element %" PRId64 " is a %s", first + done + 1,
                header->kind == 'u' ? "uint64 that does not fit long"
                                    : "long double that double cannot hold; to round it, give {type = \"double\"}");
  }
  if (widens && !converts) memcpy(to, &wide, (size_t)count * load->nearest->bytes);
  for (int i = 0; converts && i < count; i++) {
    Number number = element_get(load->nearest, widens ? &wide : &packed, i);
    if (element_put(load->type, to, i, number)) continue;
    return fail("element %" PRId64 " is %.17g, which does not fit %s", first + i + 1,
                number.is_integer ? (double)number.integer : number.real, load->type->name);
  }
  return true;
}

static bool rearrange(const Loading *load, Layout layout) {
  const int64_t *extent = layout.extent, *step = layout.step;
  int64_t rows = 1, length = extent[AXES - 1], stride = step[AXES - 1];
  for (int d = 0; d < AXES - 1; d++) rows *= extent[d];
  // In Fortran order the next row shares this one's cache lines, so the rows go a strip of columns at a time.
  int64_t strip = load->header.fortran_order ? RUN : length;
  for (int64_t left = 0; left < length; left += strip) {
    int64_t right = MIN(left + strip, length);
    for (int64_t row = 0; row < rows; row++) {
      const uint8_t *from = layout.first;
      for (int64_t rest = row, d = AXES - 2; rest > 0; rest /= extent[d--]) from += rest % extent[d] * step[d];
      for (int64_t x = left; x < right; x += RUN) {
        if (!load_run(load, from + x * stride, stride, row * length + x, (int)MIN(RUN, right - x))) return false;
      }
    }
  }
  return true;
}

static bool load_all(const Loading *load, InputFile *input, bool flip) {
  const NpyHeader *header = &load->header;
  bool same_items = !header->big_endian && !needs_widening(header) && load->nearest->scalar == load->type->scalar;
  if (same_items && !header->fortran_order && !flip) return input_read(input, load->data, header->data_bytes);
  uint8_t *data = input_read_new(input, header->data_bytes);
  bool ok = data && rearrange(load, layout_of(header, data, flip));
  free(data);
  return ok;
}

static bool shape_for(const NpyHeader *header, const ElementType *type, Shape *shape) {
  int rank = header->rank;
  if (type->components > 1 && (rank == 0 || header->extent[--rank] != type->components)) {
    return fail("%s needs an array whose last axis is %d", type->name, type->components);
  }
  if (rank > SHAPE_MAX_RANK) {
    error_set("it has %d dimensions, and a buffer has at most %d", type->components > 1 ? rank : header->rank,
              SHAPE_MAX_RANK);
    const ElementType *component = npy_header_type(header) == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT;
    const ElementType *vector = header->rank == AXES ? element_type_of(component, header->extent[AXES - 1]) : NULL;
    if (vector && vector != component) error_set("%s (try {type = \"%s\"})", error_message(), vector->name);
    return false;
  }
  *shape = (Shape){MAX(rank, 1), {1}};
  for (int d = 0; d < rank; d++) shape->extent[d] = header->extent[d];
  return true;
}

Buffer *npy_load(InputFile *input, LoadOptions options) {
  Loading load = {.may_round = options.type != NULL};
  if (!npy_header_read(input, &load.header)) return NULL;
  load.nearest = npy_header_type(&load.header);
  load.type = options.type ? options.type : load.header.is_complex ? element_type_of(load.nearest, 2) : load.nearest;
  Shape shape;
  Buffer *buffer = shape_for(&load.header, load.type, &shape) ? buffer_create(load.type, shape) : NULL;
  if (!buffer || buffer->size == 0) return buffer;
  load.data = buffer_stage(buffer, 0, buffer->size);
  bool has_rows = load.header.rank > (load.type->components > 1 || load.header.is_complex);
  if (load.data && load_all(&load, input, options.flip && has_rows)) return buffer;
  buffer_release(buffer);
  return NULL;
}

bool npy_write(Buffer *buffer, SaveOptions options, void (*write)(void *target, const void *data, size_t bytes),
               void *target) {
  const char *data = buffer_read(buffer);
  if (!data) return false;
  char header[NPY_HEADER_ROOM];
  write(target, header, npy_header_write(buffer->type, buffer->shape, options.as_complex, header));
  size_t parts = options.flip && buffer->size > 0 ? (size_t)buffer->shape.extent[0] : 1,
         part = buffer_bytes(buffer) / parts;
  while (parts-- > 0) write(target, data + parts * part, part);
  return true;
}

bool npy_save(const char *path, Buffer *buffer, SaveOptions options) {
  Output output;
  if (!buffer_read(buffer) || !output_open(&output, path)) return false;
  output_expect(&output, buffer_bytes(buffer));
  return output_close(&output, npy_write(buffer, options, output_sink, &output));
}
