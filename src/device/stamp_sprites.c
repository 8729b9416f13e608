// The sprites are sorted into bands of rows, whose sums stay in the cache.
#include "device/stamp_sprites.h"

#include <sys/param.h>

#include "base/memory.h"
#include "device/fault.h"
#include "device/info.h"
#include "device/storage.h"

enum { BAND_ROWS = 32, MOST_SIDE = 255, FULL = 1 << 30 };

typedef uint8_t SpritePixel __attribute__((vector_size(4)));
typedef int32_t Light __attribute__((vector_size(16)));
typedef uint32_t LightSum __attribute__((vector_size(16))); // in fixed point; the bit FULL stays once it is reached
typedef float SpriteColor __attribute__((vector_size(16), aligned(4)));

typedef struct {
  float left, bottom, depth, side; // the side is 0 for one that is not seen
  SpriteColor tint;
} SpriteBox;

typedef struct {
  Canvas *canvas;
  const SpriteBox *boxes;
  const SpriteColor *levels;
  const float *depths;
  int level_side;
  Area band;
  LightSum *sums; // zeros between bands
  SpritePixel *pixels;
} SpriteSheet;

static Area part_in_band(const SpriteSheet *sheet, const SpriteBox *box) {
  int left = (int)box->left, bottom = (int)box->bottom, side = (int)box->side;
  Area band = sheet->band, part = {MAX(left, 0), MAX(bottom, band.y)};
  part.width = MIN(left + side, band.width) - part.x;
  part.height = MAX(MIN(bottom + side, band.y + band.height) - part.y, 0);
  return part;
}

// Picks texels as color_at does in shaders/points_look.glsl.
static void add_sprite(const SpriteSheet *sheet, const SpriteBox *box, Area part) {
  int side = (int)box->side, level = 0, columns[MOST_SIDE];
  while (side << (level + 1) <= sheet->level_side) level++;
  int texels = sheet->level_side >> level;
  float step = (float)texels / box->side;
  for (int x = 0; x < part.width; x++) columns[x] = (int)(((float)(part.x + x) - box->left + 0.5F) * step + 0.001F);
  SpriteColor tint = box->tint * (float)FULL;
  for (int y = part.y; y < part.y + part.height; y++) {
    ptrdiff_t row = (int)(((float)y - box->bottom + 0.5F) * step + 0.001F), width = sheet->band.width;
    const SpriteColor *colors = sheet->levels + (ptrdiff_t)level * sheet->level_side * sheet->level_side + row * texels;
    const float *depths = sheet->depths ? sheet->depths + y * width + part.x : NULL;
    LightSum *sums = sheet->sums + (y - sheet->band.y) * width + part.x;
    for (int x = 0; x < part.width; x++) {
      if (depths && box->depth > depths[x]) continue;
      SpriteColor color = tint * colors[columns[x]];
      Light is_full = color >= (float)FULL, is_partial = (color > 0) & ~is_full;
      Light light = __builtin_convertvector((SpriteColor)((Light)color & is_partial), Light) | (is_full & FULL);
      sums[x] = (sums[x] + (LightSum)light) | (sums[x] & FULL);
    }
  }
}

// Moves the sums of an area into its pixels.
static void settle(const SpriteSheet *sheet, Area part) {
  for (int y = part.y; y < part.y + part.height; y++) {
    ptrdiff_t first = (ptrdiff_t)(y - sheet->band.y) * sheet->band.width + part.x;
    for (ptrdiff_t at = first; at < first + part.width; at++) {
      SpriteColor light =
          __builtin_convertvector((Light)(sheet->sums[at] >> 1), SpriteColor) * (2.0F * UINT8_MAX / FULL);
      light[3] = MAX(light[0], MAX(light[1], light[2]));
      Light sum = __builtin_convertvector(light + 0.5F, Light) + __builtin_convertvector(sheet->pixels[at], Light);
      sheet->pixels[at] = __builtin_convertvector(sum | (sum > UINT8_MAX), SpritePixel);
      sheet->sums[at] = (LightSum){0};
    }
  }
}

static void stamp_band(const SpriteSheet *sheet, const int32_t *first, const int32_t *end) {
  int64_t covered = 0;
  for (const int32_t *i = first; i < end; i++) {
    __builtin_prefetch(&sheet->boxes[i[MIN(8, end - 1 - i)]]);
    Area part = part_in_band(sheet, &sheet->boxes[*i]);
    if (part.height > 0) add_sprite(sheet, &sheet->boxes[*i], part);
    covered += (int64_t)part.width * part.height;
  }
  if (covered == 0) return;
  canvas_fetch_area(sheet->canvas, sheet->band, sheet->pixels);
  if (covered < (int64_t)sheet->band.width * sheet->band.height) {
    for (const int32_t *i = first; i < end; i++) settle(sheet, part_in_band(sheet, &sheet->boxes[*i]));
  } else {
    settle(sheet, sheet->band);
  }
  canvas_store_area(sheet->canvas, sheet->band, sheet->pixels);
}

static int band_of(const SpriteBox *box) { return MAX((int)box->bottom, 0) / BAND_ROWS; }

// Lists the sprites that are seen by their lowest band, and leaves in starts[k] where band k's begin. Returns the
// largest side.
static int sort_by_band(const SpriteBox *boxes, int32_t count, int bands, int32_t *starts, int32_t *order) {
  int largest = 0;
  for (int32_t i = 0; i < count; i++) {
    starts[band_of(&boxes[i])] += boxes[i].side > 0;
    largest = MAX(largest, (int)boxes[i].side);
  }
  for (int band = 0; band < bands; band++) starts[band + 1] += starts[band];
  for (int32_t i = count - 1; i >= 0; i--) {
    if (boxes[i].side > 0) order[--starts[band_of(&boxes[i])]] = i;
  }
  return largest;
}

static bool stamp_bands(SpriteSheet *sheet, int32_t count) {
  int width = sheet->canvas->width, height = sheet->canvas->height, bands = (height + BAND_ROWS - 1) / BAND_ROWS;
  int32_t *starts = memory_zeroed(((size_t)bands + 1 + (size_t)count) * sizeof *starts);
  sheet->sums = memory_zeroed((size_t)width * BAND_ROWS * sizeof *sheet->sums);
  sheet->pixels = memory_resize(NULL, (size_t)width * BAND_ROWS * sizeof *sheet->pixels);
  bool ok = starts && sheet->sums && sheet->pixels;
  if (ok) {
    int32_t *order = starts + bands + 1;
    int reach = (sort_by_band(sheet->boxes, count, bands, starts, order) + BAND_ROWS - 2) / BAND_ROWS;
    for (int band = 0; band < bands; band++) {
      sheet->band = (Area){0, band * BAND_ROWS, width, MIN(BAND_ROWS, height - band * BAND_ROWS)};
      stamp_band(sheet, order + starts[MAX(band - reach, 0)], order + starts[band + 1]);
    }
  }
  free(starts);
  free(sheet->sums);
  free(sheet->pixels);
  return ok;
}

bool sprites_stamp(Canvas *canvas, const SpriteStamps *stamps) {
  Buffer *buffers[] = {stamps->boxes, stamps->levels, stamps->depths};
  Storage *storages[COUNT_OF(buffers)];
  void *data[COUNT_OF(buffers)] = {0};
  int wanted = stamps->depths ? 3 : 2, mapped = 0;
  while (mapped < wanted && (storages[mapped] = buffer_storage(buffers[mapped], false)) &&
         (data[mapped] = storage_map(storages[mapped])))
    mapped++;
  SpriteSheet sheet = {canvas, data[0], data[1], data[2], stamps->level_side};
  bool ok = mapped == wanted && stamp_bands(&sheet, (int32_t)(stamps->boxes->size / 2));
  while (mapped > 0) storage_unmap(storages[--mapped]);
  device_counters.draws += ok;
  return ok && faults_pass(&canvas->taint, stamps->boxes->taint);
}
