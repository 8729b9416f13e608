#include "ops/points_passes.h"

#include <math.h>
#include <sys/param.h>

#include "base/mat4.h"
#include "device/info.h"
#include "device/stamp_sprites.h"
#include "device/tuning.h"
#include "ops/recipe.h"
#include "ops/tuning.h"

enum {
  UNROLLED_SIZE = 4,     // up to this, a size gets programs of its own
  GATHER_AREA_SIZE = 16, // the largest that a pixel gathers along both axes
  SPLAT_COST = 3,        // of marking a cell, where gathering one costs 1
  BOX_COST = 80,         // of a point that is rasterised, beside its pixels
  GROUP_SIZE = 256,
  MOST_SHADED = 1 << 22, // points whose numbers leave room for a shade in the same word
  MOST_BOXES = 1 << 19,
};

// As in shaders/points_look.glsl. The last two draw.
typedef enum { PASS_MARK, PASS_CLAIM, PASS_PLACE, PASS_RESOLVE, PASS_PAINT } PointsPass;

typedef struct {
  const Cloud *cloud;
  int splat_axes; // 0, 1 (x) or 2
  int cell_words;
  int samples;   // that are drawn one by one; 1 if all of a pixel's are alike
  Area band;     // the rows of the canvas that the cells stand for
  Buffer *cells; // NULL for points that are rasterised
  Buffer *boxes; // of those, or of a few whose cells are resolved only under them; else NULL
  Buffer *depths;
} PointsPlan;

// Some of the points.
typedef struct {
  int64_t first, count;
} PointsWindow;

enum {
  CELLS,
  BOXES,
  COLORS,
  COLOR,
  SIZE,
  GRID,
  CANVAS,
  LEVELS,
  LEVEL_SIDE,
  PROBE,
  BULGE,
  POSITIONS, // from here on, the passes that draw have none
  SIZES,
  DEPTHS,
  COUNTER,
  CAMERA,
  WINDOW
};

static void bind_vectors(Program *program, int slot, const Vectors *vectors, PointsWindow window) {
  program_bind_range(program, slot, vectors->buffer, window.first * vectors->stride, window.count * vectors->stride);
}

// A point on the line between two pixels goes to the side where the camera's input grows. This is how far it is moved
// for that, in pixels: more than the rounding of a camera and its product can have moved it the other way.
static float nudge(const float camera[16], int axis, int pixels) {
  float farthest = (float)pixels * (1 + fabsf(camera[12 + axis])) / 2 + POINT_MAX_SIZE;
  return fminf(farthest * 0x1p-21F, 0.25F) * heading_of(camera[axis], camera[4 + axis]);
}

// How a step of one pixel's width towards the eye changes the clip position's (z + w) / 2 and w, as shares of w.
static void set_bulge(Program *program, const float camera[16], int width) {
  double xx = 0, zz = 0, zw = 0;
  for (const float *column = camera; column < camera + 12; column += 4) {
    xx += (double)column[0] * column[0];
    zz += (double)column[2] * column[2];
    zw += (double)column[2] * column[3];
  }
  double scale = xx * zz > 0 ? 2 / (width * sqrt(xx * zz)) : 0;
  program_set(program, BULGE, (float[]){(float)((zz + zw) / 2 * scale), (float)(zw * scale)});
}

static Program *program_for(const PointsPlan *plan, PointsPass pass) {
  static const char *const files[] = {"shaders/points_splat.glsl", "shaders/points_splat.glsl",
                                      "shaders/points_splat.glsl", "shaders/points_resolve.glsl",
                                      "shaders/points_paint.glsl"};
  const Cloud *cloud = plan->cloud;
  const Points *points = cloud->points;
  bool draws = pass >= PASS_RESOLVE;
  const char *vertex = plan->boxes ? "shaders/points_box.glsl" : "shaders/points_band.glsl";
  bool has_sizes = points->sizes && pass != PASS_RESOLVE;
  const Slot slots[] = {
      [CELLS] = {"cells", draws || pass == PASS_PLACE ? SLOT_READ : SLOT_WRITE, TYPE_UINT,
                 .quads = draws && plan->cell_words == 4},
      [BOXES] = {"boxes", pass == PASS_PLACE ? SLOT_WRITE : SLOT_READ, TYPE_FLOAT4},
      [COLORS] = {"colors", SLOT_READ, points->colors ? cloud->colors.type : TYPE_FLOAT4},
      [COLOR] = {"color", .glsl_type = "vec4"},
      [SIZE] = {"size", .glsl_type = "int"},
      [GRID] = {"grid", .glsl_type = "ivec4"},    // its width and height, then the band's first row and height
      [CANVAS] = {"canvas", .glsl_type = "vec4"}, // its width and height, then the nudges
      [LEVELS] = {"levels", SLOT_READ, TYPE_FLOAT4},
      [LEVEL_SIDE] = {"level_side", .glsl_type = "int"},
      [PROBE] = {"probe", .glsl_type = "vec3"}, // a sample's place, then its number
      [BULGE] = {"bulge", .glsl_type = "vec2"},
      [POSITIONS] = {"positions", SLOT_READ, cloud->positions.type},
      [SIZES] = {"sizes", SLOT_READ, has_sizes ? points->sizes->type : TYPE_FLOAT},
      [DEPTHS] = {"depths", SLOT_READ, TYPE_FLOAT},
      [COUNTER] = {"counter", SLOT_READ, TYPE_INT},
      [CAMERA] = {"camera", .glsl_type = "mat4"},
      [WINDOW] = {"window", .glsl_type = "ivec2"},
  };
  return recipe_program(&(Recipe){
      .label = "canvas:points",
      .group_size = GROUP_SIZE,
      .files = {"shaders/points_look.glsl", files[pass]},
      .vertex = draws ? vertex : NULL,
      .slots = slots,
      .slot_count = draws ? POSITIONS : COUNT_OF(slots),
      .defines = {{"PASS", pass},
                  {"ADDS", points->paint.blend == PAINT_ADD},
                  {"HAS_COLORS", points->colors != NULL},
                  {"KNOWN_SIZE", points->size <= UNROLLED_SIZE ? points->size : 0},
                  {"SPLAT_AXES", plan->splat_axes},
                  {"BY_BOXES", plan->boxes != NULL},
                  {"HAS_SIZES", has_sizes},
                  {"SHAPE", points->shape},
                  {"HAS_SPRITE", points->sprite != NULL},
                  {"BY_SAMPLE", plan->samples > 1},
                  {"HAS_COUNTER", !draws && cloud->counter},
                  {"IS_OCCLUDED", !draws && plan->depths},
                  {"PEEKS", library_tuning()->points_peek}},
      .faults = {has_sizes && !draws ? cloud->size_fault : NULL},
  });
}

static Grid grid_of(const PointsPlan *plan) {
  int margin = plan->cloud->points->size - 1;
  return (Grid){plan->band.width + (plan->splat_axes < 1 ? margin : 0),
                plan->band.height + (plan->splat_axes < 2 ? margin : 0)};
}

// A slot that a pass does not read gets any buffer.
static Buffer *or_any(const PointsPlan *plan, Buffer *buffer) {
  return buffer ? buffer : plan->cells ? plan->cells : plan->boxes;
}

// The program, with what every pass has bound and set.
static Program *prepare(const PointsPlan *plan, PointsPass pass, PointsWindow window, int sample) {
  const Cloud *cloud = plan->cloud;
  const Points *points = cloud->points;
  const Canvas *canvas = cloud->canvas;
  Program *program = program_for(plan, pass);
  if (!program) return NULL;
  Grid grid = grid_of(plan);
  program_bind(program, CELLS, or_any(plan, plan->cells));
  program_bind(program, BOXES, or_any(plan, plan->boxes));
  bind_vectors(program, COLORS, points->colors ? &cloud->colors : &cloud->positions, window);
  program_bind(program, LEVELS, or_any(plan, cloud->levels));
  program_set(program, COLOR, points->color);
  program_set_int(program, SIZE, points->size);
  program_set(program, GRID, (int32_t[]){grid.width, grid.height, plan->band.y, plan->band.height});
  program_set(program, CANVAS,
              (float[]){(float)canvas->width, (float)canvas->height, nudge(points->camera, 0, canvas->width),
                        nudge(points->camera, 1, canvas->height)});
  program_set_int(program, LEVEL_SIDE, cloud->level_side);
  program_set(program, PROBE,
              (float[]){canvas->sample_places[sample][0], canvas->sample_places[sample][1], (float)sample});
  if (points->shape == POINT_SPHERE) set_bulge(program, points->camera, canvas->width);
  return program;
}

static bool compute(const PointsPlan *plan, PointsPass pass, PointsWindow window, int sample) {
  const Cloud *cloud = plan->cloud;
  Program *program = prepare(plan, pass, window, sample);
  if (!program) return false;
  bind_vectors(program, POSITIONS, &cloud->positions, window);
  Buffer *sizes = cloud->points->sizes;
  program_bind_range(program, SIZES, or_any(plan, sizes), sizes ? window.first : 0, sizes ? window.count : 0);
  program_bind(program, DEPTHS, or_any(plan, plan->depths));
  program_bind(program, COUNTER, or_any(plan, cloud->counter));
  program_set(program, CAMERA, cloud->points->camera);
  program_set(program, WINDOW, (int32_t[]){(int32_t)window.first, (int32_t)window.count});
  return program_run_groups(program, divide_rounding_up(window.count, GROUP_SIZE));
}

// Draws the samples from `first` up to `end`.
static bool draw(const PointsPlan *plan, PointsPass pass, PointsWindow window, int first, int end) {
  Paint paint = plan->cloud->points->paint;
  paint.tests_depth &= paint.blend != PAINT_ADD; // a sum's points were tested as they marked it
  Draw how = paint_draw(plan->cloud->canvas, paint, plan->boxes ? DRAW_TRIANGLES : DRAW_TRIANGLE_STRIP,
                        plan->boxes ? 6 * window.count : 4);
  for (int sample = first; sample < end; sample++) {
    Program *program = prepare(plan, pass, window, sample);
    if (!program || !program_draw(program, &how)) return false;
  }
  return true;
}

// Marks the cells for one sample, and draws from them the samples up to `end`.
static bool splat(const PointsPlan *plan, int sample, int end) {
  const Points *points = plan->cloud->points;
  // The nearest point's colour is looked up as it is resolved, so each window of colours is resolved by itself.
  bool claims = plan->cell_words == 2;
  int64_t total = points->count.number, most = window_elements(TYPE_FLOAT4->bytes);
  if (claims && points->shape == POINT_SPHERE && plan->splat_axes == 2) most = MIN(most, MOST_SHADED);
  for (int64_t first = 0; first < total; first += most) {
    PointsWindow window = {first, MIN(most, total - first)};
    if ((claims || first == 0) && !buffer_fill(plan->cells, &(uint32_t){0})) return false;
    if (!compute(plan, PASS_MARK, window, sample) || (claims && !compute(plan, PASS_CLAIM, window, sample)))
      return false;
    if ((claims || first + window.count == total) && !draw(plan, PASS_RESOLVE, window, sample, end)) return false;
  }
  return true;
}

static bool splat_band(PointsPlan *plan, bool is_occluded) {
  Grid grid = grid_of(plan);
  plan->cells = buffer_create(TYPE_UINT, shape_flat((int64_t)grid.width * grid.height * plan->cell_words));
  plan->depths = plan->cells && is_occluded ? buffer_create(TYPE_FLOAT, shape_grid(grid.height, grid.width)) : NULL;
  bool ok = plan->cells &&
            (!is_occluded || (plan->depths && canvas_copy_depths(plan->cloud->canvas, plan->band, plan->depths)));
  ok = ok && (!plan->boxes || compute(plan, PASS_PLACE, (PointsWindow){0, plan->cloud->points->count.number}, 0));
  // Where pixels gather, the shape is theirs to test, and one marking serves every sample.
  int together = plan->splat_axes == 2 ? 1 : plan->samples;
  for (int sample = 0; ok && sample < plan->samples; sample += together) ok = splat(plan, sample, sample + together);
  buffer_release(plan->cells);
  buffer_release(plan->depths);
  return ok;
}

static int cheapest_splat_axes(const Cloud *cloud) {
  int size = cloud->points->size;
  double marks = SPLAT_COST * (double)cloud->points->count.number,
         pixels = (double)cloud->canvas->width * cloud->canvas->height;
  double costs[] = {marks + pixels * size * size, (marks + pixels) * size, marks * size * size + pixels};
  int best = costs[1] < costs[2] && cloud->points->shape == POINT_SQUARE ? 1 : 2;
  return size <= GATHER_AREA_SIZE && costs[0] <= costs[best] ? 0 : best;
}

// Whether a box for each point costs less than a pass over the whole canvas.
static bool are_few(const Cloud *cloud) {
  const Points *points = cloud->points;
  double cost = (double)points->count.number * (BOX_COST + points->size * points->size);
  return !points->sizes && points->count.number <= MOST_BOXES &&
         cost < (double)cloud->canvas->width * cloud->canvas->height;
}

static bool is_added_behind(const Cloud *cloud) {
  return cloud->points->paint.blend == PAINT_ADD && cloud->points->paint.tests_depth && cloud->canvas->has_depth;
}

static bool splat_in_bands(PointsPlan *plan) {
  const Points *points = plan->cloud->points;
  const Canvas *canvas = plan->cloud->canvas;
  // A sum forgets its points' depths, so each of their pixels is tested as it is marked. And it stops at full light,
  // so it cannot be dimmed afterwards.
  bool adds = points->paint.blend == PAINT_ADD, is_occluded = is_added_behind(plan->cloud);
  bool is_sphere = points->shape == POINT_SPHERE, is_dimmed = adds && (is_sphere || points->sprite);
  plan->splat_axes = is_occluded || is_dimmed || points->sizes || plan->boxes ? 2 : cheapest_splat_axes(plan->cloud);
  // The shaders update the cells in one block. A band that is mostly margin would not pay, if it fitted at all.
  int64_t most_words = MIN(window_elements(TYPE_UINT->bytes), device_info()->storage_block_bytes / TYPE_UINT->bytes);
  if (INT64_C(8) * points->size * (canvas->width + points->size) > most_words) plan->splat_axes = 2;
  bool has_tints = points->colors || points->sprite || plan->boxes || (is_sphere && plan->splat_axes == 2);
  plan->cell_words = !has_tints ? 1 : adds ? 4 : 2;
  Grid whole = grid_of(plan);
  int rows = (int)MAX(1, most_words / plan->cell_words / whole.width - (whole.height - plan->band.height));
  for (int y = 0; y < canvas->height; y += rows) {
    plan->band = (Area){0, y, canvas->width, MIN(rows, canvas->height - y)};
    if (!splat_band(plan, is_occluded)) return false;
  }
  return true;
}

static bool rasterize(const PointsPlan *plan) {
  int64_t total = plan->cloud->points->count.number;
  for (int64_t first = 0; first < total; first += MOST_BOXES) {
    PointsWindow window = {first, MIN(MOST_BOXES, total - first)};
    if (!compute(plan, PASS_PLACE, window, 0) || !draw(plan, PASS_PAINT, window, 0, plan->samples)) return false;
  }
  return true;
}

static bool can_stamp(const Cloud *cloud) {
  const Points *points = cloud->points;
  return device_tuning()->stamps_points && points->sprite && points->paint.blend == PAINT_ADD &&
         points->shape == POINT_SQUARE && cloud->canvas->samples == 1 &&
         points->count.number <= window_elements(2 * TYPE_FLOAT4->bytes);
}

static bool stamp(PointsPlan *plan) {
  const Cloud *cloud = plan->cloud;
  PointsWindow all = {0, cloud->points->count.number};
  plan->boxes = buffer_create(TYPE_FLOAT4, shape_grid(all.count, 2));
  SpriteStamps stamps = {plan->boxes, cloud->levels, cloud->level_side};
  bool ok = plan->boxes && compute(plan, PASS_PLACE, all, 0);
  if (ok && is_added_behind(cloud)) {
    stamps.depths = buffer_create(TYPE_FLOAT, shape_grid(plan->band.height, plan->band.width));
    ok = stamps.depths && canvas_copy_depths(cloud->canvas, plan->band, stamps.depths);
  }
  ok = ok && sprites_stamp(cloud->canvas, &stamps);
  buffer_release(stamps.depths);
  buffer_release(plan->boxes);
  return ok;
}

bool cloud_draw(const Cloud *cloud) {
  const Points *points = cloud->points;
  PointsPlan plan = {cloud, 2, .samples = points->shape == POINT_SQUARE ? 1 : cloud->canvas->samples,
                     .band = canvas_area(cloud->canvas)};
  if (can_stamp(cloud)) return stamp(&plan);
  bool nearest_wins = points->paint.blend == PAINT_DEPTH && points->paint.tests_depth && !points->sprite;
  bool is_few = nearest_wins && are_few(cloud);
  // The depth test alone picks the nearest of opaque points. Of others, the ones behind must not show through.
  bool is_opaque = points->colors ? cloud->colors.type->components == 3 : points->color[3] >= 1;
  bool splats = nearest_wins ? !(is_few && is_opaque) : points->paint.blend == PAINT_ADD;
  if (is_few || !splats) {
    plan.boxes = buffer_create(TYPE_FLOAT4, shape_grid(MIN(points->count.number, MOST_BOXES), 2));
    if (!plan.boxes) return false;
  }
  bool ok = splats ? splat_in_bands(&plan) : rasterize(&plan);
  buffer_release(plan.boxes);
  return ok;
}
