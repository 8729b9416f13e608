#include "ops/points_sprite.h"

#include <sys/param.h>

#include "ops/recipe.h"
#include "ops/show.h"

static int64_t channels_of(const Buffer *image) {
  return image->shape.rank == 3 && image->type->components == 1 ? image->shape.extent[2]
         : image->shape.rank == 2 && !image->type->order        ? image->type->components
                                                                : 0;
}

bool sprite_measure(const Buffer *image, int *side) {
  int64_t channels = channels_of(image);
  if (image->size == 0 || (channels != 1 && channels != 3 && channels != 4)) {
    return fail("sprite must be an image, with rows of pixels that hold 1, 3 or 4 numbers each; got %s %s",
                image->type->name, shape_text(image->shape).text);
  }
  *side = (int)MIN(MAX(image->shape.extent[0], image->shape.extent[1]), POINT_MAX_SIZE);
  return true;
}

Buffer *sprite_create_levels(Buffer *image, int side, int count) {
  enum { VALUES, LEVEL, EXTENT, SIDE, OPAQUE };
  int channels = (int)channels_of(image);
  const Slot slots[] = {
      [VALUES] = {"values", SLOT_READ, image->type, .quads = channels == 4 && image->type->components == 1},
      [LEVEL] = {"texel", SLOT_CELL_OUT, TYPE_FLOAT4},
      [EXTENT] = {"extent", .glsl_type = "ivec2"},
      [SIDE] = {"first_side", .glsl_type = "int"},
      [OPAQUE] = {"opaque", .glsl_type = "float"},
  };
  Program *program = recipe_program(&(Recipe){
      .label = "canvas:points",
      .files = {"shaders/image_cell.glsl", "shaders/points_sprite.glsl"},
      .by_cells = true,
      .cell_width = 1,
      .has_bounded_loops = true,
      .slots = slots,
      .slot_count = COUNT_OF(slots),
      .defines = {{"COMPONENTS", image->type->components}, {"CHANNELS", channels}},
  });
  Buffer *levels = program ? buffer_create(TYPE_FLOAT4, shape_flat((int64_t)count * side * side)) : NULL;
  if (!levels) return NULL;
  program_bind(program, VALUES, image);
  program_bind(program, LEVEL, levels);
  program_set(program, EXTENT, (int32_t[]){(int32_t)image->shape.extent[1], (int32_t)image->shape.extent[0]});
  program_set_int(program, SIDE, side);
  program_set(program, OPAQUE, &(float){(float)show_full_intensity(image->type)});
  if (program_run_cells(program, levels->size)) return levels;
  buffer_release(levels);
  return NULL;
}
