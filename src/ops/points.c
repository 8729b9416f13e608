// Checks a call's buffers, and gets them into the forms that the shaders read.
#include "ops/points.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "device/desc.h"
#include "ops/convert.h"
#include "ops/points_passes.h"
#include "ops/points_sprite.h"

bool points_count(Buffer *positions, int64_t *count) {
  Vectors vectors;
  if (!vectors_see(&vectors, positions, 2, "positions")) return false;
  *count = vectors.count;
  return true;
}

static bool see_buffers(Cloud *cloud) {
  const Points *points = cloud->points;
  if (!vectors_see(&cloud->positions, points->positions, 2, "positions")) return false;
  if (points->colors && !vectors_see(&cloud->colors, points->colors, 3, "color")) return false;
  int64_t count = cloud->positions.count;
  if (points->colors && cloud->colors.count != count)
    return fail("there are %" PRId64 " positions and %" PRId64 " colours", count, cloud->colors.count);
  if (points->sizes && (points->sizes->type->components > 1 || points->sizes->size != count)) {
    return fail("there are %" PRId64 " positions, so size needs as many numbers; got %s %s", count,
                points->sizes->type->name, shape_text(points->sizes->shape).text);
  }
  return !points->sprite || sprite_measure(points->sprite, &cloud->level_side);
}

// Points of one size need the sprite at that size alone.
static bool add_levels(Cloud *cloud) {
  const Points *points = cloud->points;
  if (!points->sizes) cloud->level_side = points->size;
  int count = 1;
  while (points->sizes && cloud->level_side >> count) count++;
  cloud->levels = sprite_create_levels(points->sprite, cloud->level_side, count);
  return cloud->levels != NULL;
}

static bool draw_floats(Canvas *canvas, Points *points) {
  Cloud cloud = {canvas, points, .level_side = 1};
  if (!see_buffers(&cloud)) return false;
  if (points->size == 0) points->size = points->sizes ? 1 : cloud.level_side;
  if (points->count.cell && !(cloud.counter = count_settle(&points->count, NULL))) return false;
  Text fault = {0};
  if (points->sizes) {
    fault_append_literal(&fault, points->where);
    text_printf(&fault, ": canvas:points: a size is more than %d pixels", POINT_MAX_SIZE);
    cloud.size_fault = text_string(&fault);
  }
  bool ok = (!points->sizes || cloud.size_fault) &&
            (points->count.number == 0 || ((!points->sprite || add_levels(&cloud)) && cloud_draw(&cloud)));
  text_free(&fault);
  buffer_release(cloud.counter);
  buffer_release(cloud.levels);
  return ok;
}

// Replaces a buffer of other numbers by a copy in floats, which `copy` then owns.
static bool narrow(Buffer **buffer, Buffer **copy) {
  Buffer *given = *buffer;
  if (!given || given->type->component == TYPE_FLOAT) return true;
  *buffer = *copy = buffer_create(element_type_of(TYPE_FLOAT, given->type->components), given->shape);
  return *copy && convert_buffer(*copy, given);
}

bool points_draw(Canvas *canvas, const Points *points) {
  Points floats = *points;
  Buffer *positions = NULL, *colors = NULL;
  Vectors seen;
  bool ok = (!points->colors || vectors_see(&seen, points->colors, 3, "color")) &&
            narrow(&floats.positions, &positions) && narrow(&floats.colors, &colors) && draw_floats(canvas, &floats);
  buffer_release(positions);
  buffer_release(colors);
  return ok;
}
