// Points are splatted by atomics onto a grid of cells, which one covering draw resolves onto the canvas.
// If all points have one size, along each axis either a point marks `size` cells, or it marks one and each pixel
// gathers `size`. Many points then cost one atomic each, whatever their size.
#include "ops/points.h"

#include <inttypes.h>
#include <sys/param.h>

#include "device/draw.h"
#include "ops/convert.h"
#include "ops/recipe.h"
#include "ops/tuning.h"

enum {
  UNROLLED_SIZE = 4,     // up to this, a size gets programs of its own
  GATHER_AREA_SIZE = 16, // the largest that a pixel gathers along both axes
  SPLAT_COST = 3,        // of marking a cell, where gathering one costs 1
};

// A buffer seen as one vector for each point.
typedef struct {
  Buffer *buffer;
  const ElementType *type;
  int64_t count;
  int stride; // the buffer's own elements to a vector
} Vectors;

typedef struct {
  Canvas *canvas;
  const Points *points;
  Vectors positions, colors;
  int splat_axes; // 0, 1 (x) or 2
  int cell_words;
  Grid grid;
  Buffer *cells, *depths;
} Cloud;

enum { CELLS, COLORS, COLOR, SIZE, GRID, POSITIONS, SIZES, DEPTHS, CAMERA, CANVAS, COUNT };

static bool see_vectors(Vectors *vectors, Buffer *buffer, int fewest, const char *what) {
  if (!element_refuse_matrix(buffer->type, what)) return false;
  int64_t row = buffer->shape.rank > 1 ? buffer->shape.extent[buffer->shape.rank - 1] : 0;
  bool by_rows = buffer->type == TYPE_FLOAT && row >= fewest && row <= 4;
  if (!by_rows && buffer->type->components < fewest && buffer->size > 0) {
    return fail("%s must be a buffer of %sfloat3 or float4, or of float with that many columns; got %s %s", what,
                fewest == 2 ? "float2, " : "", buffer->type->name, shape_text(buffer->shape).text);
  }
  int stride = by_rows ? (int)row : 1;
  *vectors =
      (Vectors){buffer, by_rows ? element_type_of(TYPE_FLOAT, stride) : buffer->type, buffer->size / stride, stride};
  return true;
}

static void bind_vectors(Program *program, int slot, const Vectors *vectors, int64_t first, int64_t count) {
  program_bind_range(program, slot, vectors->buffer, first * vectors->stride, count * vectors->stride);
}

static int cheapest_splat_axes(const Cloud *cloud) {
  int size = cloud->points->size;
  double marks = SPLAT_COST * (double)cloud->positions.count,
         pixels = (double)cloud->canvas->width * cloud->canvas->height;
  double costs[] = {marks + pixels * size * size, (marks + pixels) * size, marks * size * size + pixels};
  int best = costs[1] < costs[2] ? 1 : 2;
  return size <= GATHER_AREA_SIZE && costs[0] <= costs[best] ? 0 : best;
}

// The program with what both kinds share bound and set, for `count` points from `first`.
static Program *prepare(const Cloud *cloud, bool resolves, bool claims, int64_t first, int64_t count) {
  const Points *points = cloud->points;
  const Vectors *colors = points->colors ? &cloud->colors : &cloud->positions;
  bool has_sizes = points->sizes && !resolves;
  const Slot slots[] = {
      [CELLS] = {"cells", resolves ? SLOT_READ : SLOT_WRITE, TYPE_UINT, .quads = resolves && cloud->cell_words == 4},
      [COLORS] = {"colors", SLOT_READ, points->colors ? colors->type : TYPE_FLOAT4},
      [COLOR] = {"color", .glsl_type = "vec4"},
      [SIZE] = {"size", .glsl_type = "int"},
      [GRID] = {"grid", .glsl_type = "ivec2"},
      [POSITIONS] = {"positions", SLOT_READ, cloud->positions.type},
      [SIZES] = {"sizes", SLOT_READ, has_sizes ? points->sizes->type : TYPE_FLOAT},
      [DEPTHS] = {"depths", SLOT_READ, TYPE_FLOAT},
      [CAMERA] = {"camera", .glsl_type = "mat4"},
      [CANVAS] = {"canvas", .glsl_type = "vec2"},
      [COUNT] = {"count", .glsl_type = "int"},
  };
  Program *program = recipe_program(&(Recipe){
      .label = "canvas:points",
      .group_size = 256,
      .files = {resolves ? "shaders/points_resolve.glsl" : "shaders/points_splat.glsl"},
      .vertex = resolves ? "shaders/cover.glsl" : NULL,
      .slots = slots,
      .slot_count = resolves ? POSITIONS : COUNT_OF(slots),
      .defines = {{"ADDS", points->blend == POINTS_ADD},
                  {"HAS_COLORS", points->colors != NULL},
                  {"KNOWN_SIZE", points->size <= UNROLLED_SIZE ? points->size : 0},
                  {"SPLAT_AXES", cloud->splat_axes},
                  {"HAS_SIZES", has_sizes},
                  {"CLAIMS", claims},
                  {"IS_OCCLUDED", !resolves && cloud->depths},
                  {"PEEKS", library_tuning()->points_peek}},
      .faults = {has_sizes ? "canvas:points: a size is more than 255 pixels" : NULL},
  });
  if (!program) return NULL;
  program_bind(program, CELLS, cloud->cells);
  bind_vectors(program, COLORS, colors, first, count);
  program_set(program, COLOR, points->color);
  program_set_int(program, SIZE, points->size);
  program_set(program, GRID, &cloud->grid);
  return program;
}

static bool splat(const Cloud *cloud, bool claims, int64_t first, int64_t count) {
  Program *program = prepare(cloud, false, claims, first, count);
  if (!program) return false;
  bind_vectors(program, POSITIONS, &cloud->positions, first, count);
  Buffer *sizes = cloud->points->sizes;
  program_bind_range(program, SIZES, sizes ? sizes : cloud->cells, sizes ? first : 0, sizes ? count : 0);
  program_bind(program, DEPTHS, cloud->depths ? cloud->depths : cloud->cells);
  program_set(program, CAMERA, cloud->points->camera);
  program_set(program, CANVAS, (float[]){(float)cloud->canvas->width, (float)cloud->canvas->height});
  program_set_int(program, COUNT, (int32_t)count);
  return program_run_groups(program, divide_rounding_up(count, 256));
}

static bool resolve(const Cloud *cloud, int64_t first, int64_t count) {
  Program *program = prepare(cloud, true, false, first, count);
  bool adds = cloud->points->blend == POINTS_ADD;
  Blend blend = {true, BLEND_ADD, FACTOR_ONE, adds ? FACTOR_ONE : FACTOR_ONE_MINUS_SRC_ALPHA};
  return program && program_draw(program, &(Draw){DRAW_TRIANGLES, 3, .depth_test = !adds, .blend = blend,
                                                  .canvas = cloud->canvas});
}

static bool draw_in_windows(const Cloud *cloud) {
  // The nearest point's colour is looked up as it is resolved, so each window of colours is resolved by itself.
  bool claims = cloud->points->blend == POINTS_DEPTH && cloud->points->colors;
  int64_t total = cloud->positions.count, window = window_elements(TYPE_FLOAT4->bytes);
  for (int64_t first = 0; first < total; first += window) {
    int64_t count = MIN(window, total - first);
    if ((claims || first == 0) && !buffer_fill(cloud->cells, &(uint32_t){0})) return false;
    if (!splat(cloud, false, first, count) || (claims && !splat(cloud, true, first, count))) return false;
    if ((claims || first + count == total) && !resolve(cloud, first, count)) return false;
  }
  return true;
}

static bool draw_floats(Canvas *canvas, const Points *points) {
  Cloud cloud = {canvas, points};
  if (!see_vectors(&cloud.positions, points->positions, 2, "positions")) return false;
  if (points->colors && !see_vectors(&cloud.colors, points->colors, 3, "color")) return false;
  if (points->colors && cloud.colors.count != cloud.positions.count) {
    return fail("there are %" PRId64 " positions and %" PRId64 " colours", cloud.positions.count, cloud.colors.count);
  }
  if (points->sizes && (points->sizes->type->components > 1 || points->sizes->size != cloud.positions.count)) {
    return fail("there are %" PRId64 " positions, so size needs as many numbers; got %s %s", cloud.positions.count,
                points->sizes->type->name, shape_text(points->sizes->shape).text);
  }
  if (cloud.positions.count == 0) return true;

  // A sum forgets its points' depths, so each of their pixels is tested as it is marked.
  bool adds = points->blend == POINTS_ADD, is_occluded = adds && canvas->has_depth;
  cloud.splat_axes = is_occluded || points->sizes ? 2 : cheapest_splat_axes(&cloud);
  cloud.cell_words = !points->colors ? 1 : adds ? 4 : 2;
  cloud.grid = (Grid){canvas->width + (cloud.splat_axes < 1 ? points->size - 1 : 0),
                      canvas->height + (cloud.splat_axes < 2 ? points->size - 1 : 0)};
  int64_t words = (int64_t)cloud.grid.width * cloud.grid.height * cloud.cell_words, most = window_elements(4);
  if (words > most) {
    return fail("a canvas of %d by %d is too large for these points: this device's limit is %" PRId64 " pixels",
                canvas->width, canvas->height, most / cloud.cell_words);
  }
  cloud.cells = buffer_create(TYPE_UINT, shape_flat(words));
  if (cloud.cells && is_occluded) cloud.depths = buffer_create(TYPE_FLOAT, shape_grid(canvas->height, canvas->width));
  bool ok = cloud.cells && (!is_occluded || (cloud.depths && canvas_copy_depths(canvas, cloud.depths))) &&
            draw_in_windows(&cloud);
  buffer_release(cloud.cells);
  buffer_release(cloud.depths);
  return ok;
}

// Replaces a buffer of doubles by a copy in floats, which `copy` then owns.
static bool narrow(Buffer **buffer, Buffer **copy) {
  Buffer *given = *buffer;
  if (!given || given->type->component != TYPE_DOUBLE) return true;
  *buffer = *copy = buffer_create(element_type_of(TYPE_FLOAT, given->type->components), given->shape);
  return *copy && convert_buffer(*copy, given);
}

bool points_draw(Canvas *canvas, const Points *points) {
  Points floats = *points;
  Buffer *positions = NULL, *colors = NULL;
  bool ok = narrow(&floats.positions, &positions) && narrow(&floats.colors, &colors) && draw_floats(canvas, &floats);
  buffer_release(positions);
  buffer_release(colors);
  return ok;
}
