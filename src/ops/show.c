#include "ops/show.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

#include "ops/recipe.h"
#include "ops/show_plot.h"

enum { GROUP_SIZE = 64, PIXEL_GROUP_SIZE = 256, FIELD_RUN = 512, LONGEST_RUN = 4096 };
// The cells that one run looks at for a pixel. More might meet a driver's cap on loops.
enum { PART_CELLS = 16384 };

// What is drawn cell by cell: an image, or with no channels a heat map.
typedef struct {
  Buffer *buffer;
  int channels;
  double range[2];
} Cells;

static const float black[] = {0, 0, 0, 1};

static bool is_wide(const ElementType *type) { return type->scalar != SCALAR_FLOAT && type->bytes > 1; }

// A buffer of a Summary for each line of each `run` elements.
static Buffer *summarize(Buffer *buffer, int run, int lines) {
  enum { VALUES, SUMMARIES, COUNT, RUN, FIRST_RUN };
  const Slot slots[] = {
      [VALUES] = {"values", SLOT_READ, buffer->type},  [SUMMARIES] = {"summaries", SLOT_WRITE, TYPE_DOUBLE},
      [COUNT] = {"count", .glsl_type = "int"},         [RUN] = {"run", .glsl_type = "int"},
      [FIRST_RUN] = {"first_run", .glsl_type = "int"},
  };
  Program *program = recipe_program(&(Recipe){
      .label = "canvas:show",
      .group_size = GROUP_SIZE,
      .files = {"shaders/show_values.glsl", "shaders/show_summary.glsl"},
      .slots = slots,
      .slot_count = COUNT_OF(slots),
      .defines = {{"IS_WIDE", is_wide(buffer->type)}, {"COMPONENTS", buffer->type->components}, {"LINES", lines}},
  });
  Shape shape = shape_grid(divide_rounding_up(buffer->size, run) * lines, sizeof(Summary) / sizeof(double));
  Buffer *summaries = program ? buffer_create(TYPE_DOUBLE, shape) : NULL;
  int64_t window = window_elements(buffer->type->bytes) / 256 / run * 256 * run;
  for (int64_t first = 0; summaries && first < buffer->size; first += window) {
    int64_t count = MIN(window, buffer->size - first);
    program_bind_range(program, VALUES, buffer, first, count);
    program_bind(program, SUMMARIES, summaries);
    program_set_int(program, COUNT, (int32_t)count);
    program_set_int(program, RUN, run);
    program_set_int(program, FIRST_RUN, (int32_t)(first / run));
    if (program_run_groups(program, divide_rounding_up(count, (int64_t)run * GROUP_SIZE))) continue;
    buffer_release(summaries);
    return NULL;
  }
  return summaries;
}

// The options' range, else that of the finite values; a single value lies in the middle.
static void choose_range(double range[2], const ShowOptions *options, const Summary *summaries, int64_t count) {
  double low = INFINITY, high = -INFINITY;
  for (int64_t i = 0; i < count; i++) {
    if (summaries[i].low > summaries[i].high) continue;
    low = MIN(low, summaries[i].low);
    high = MAX(high, summaries[i].high);
  }
  if (low > high) low = high = 0;
  double margin = high / 2 - low / 2 >= DBL_MIN ? 0 : fmax(1, fabs(low) / 1024);
  range[0] = options->has_range ? options->range[0] : fmax(low - margin, -DBL_MAX);
  range[1] = options->has_range ? options->range[1] : fmin(high + margin, DBL_MAX);
}

static Area place(Area area, Shape shape, bool stretches) {
  double rows = (double)shape.extent[0], columns = (double)shape.extent[1];
  double scale = fmin(area.width / columns, area.height / rows);
  int width = stretches ? area.width : MAX(1, (int)lround(columns * scale));
  int height = stretches ? area.height : MAX(1, (int)lround(rows * scale));
  return (Area){area.x + (area.width - width) / 2, area.y + (area.height - height + 1) / 2, width, height};
}

enum {
  VALUES,
  LEAD,
  FIRST_ROW,
  COLUMNS,
  PIXELS,
  FRAME,
  RATIO,
  BY_WIDTH,
  BY_HEIGHT,
  RANGE,
  OPAQUE,
  STOPS,
  STOP_COUNT,
  OUTSIDER,
  PART,
  SUMS
};

static Program *cells_program(const Cells *cells, bool quads, bool shrinks, bool in_parts) {
  const ElementType *type = cells->buffer->type;
  const Slot slots[] = {
      [VALUES] = {"values", SLOT_READ, type, .quads = quads},
      [LEAD] = {"lead", .glsl_type = "int"},
      [FIRST_ROW] = {"first_row", .glsl_type = "int"},
      [COLUMNS] = {"columns", .glsl_type = "int"},
      [PIXELS] = {"pixels", SLOT_WRITE, TYPE_UINT, .quads = !shrinks},
      [FRAME] = {"frame", .glsl_type = "ivec4"},
      [RATIO] = {"ratio", .glsl_type = "ivec4"},
      [BY_WIDTH] = {"by_width", .glsl_type = "uvec2"},
      [BY_HEIGHT] = {"by_height", .glsl_type = "uvec2"},
      [RANGE] = {"range", .glsl_type = is_wide(type) ? "dvec3" : "vec3"},
      [OPAQUE] = {"opaque", .glsl_type = "float"},
      [STOPS] = {"stops", .glsl_type = "vec3", .count = COLORMAP_MAX_STOPS},
      [STOP_COUNT] = {"stop_count", .glsl_type = "int"},
      [OUTSIDER] = {"outsider", .glsl_type = "vec3"},
      [PART] = {"part", .glsl_type = "ivec4"},
      [SUMS] = {"sums", SLOT_WRITE, TYPE_FLOAT4},
  };
  return recipe_program(&(Recipe){
      .label = "canvas:show",
      .group_size = PIXEL_GROUP_SIZE,
      .files = {"shaders/show_values.glsl", "shaders/image_cell.glsl", "shaders/show_cells.glsl"},
      .slots = slots,
      .slot_count = in_parts ? COUNT_OF(slots) : SUMS,
      .defines = {{"IS_WIDE", is_wide(type)},
                  {"COMPONENTS", type->components},
                  {"CHANNELS", cells->channels},
                  {"SHRINKS", shrinks},
                  {"IN_PARTS", in_parts}},
  });
}

double show_full_intensity(const ElementType *type) { return type->whole && type != TYPE_BOOL ? 255 : 1; }

static void set_colors(Program *program, const Cells *cells, const Colormap *colormap) {
  // The scale comes as two factors, as it may be too large or too small for a float.
  double half = cells->range[1] / 2 - cells->range[0] / 2, root = 1 / sqrt(fabs(half));
  double range[] = {cells->range[0] / 2, root, copysign(root, half)};
  float narrow[] = {(float)range[0], (float)range[1], (float)range[2]};
  program_set(program, RANGE, is_wide(cells->buffer->type) ? (const void *)range : narrow);
  program_set(program, OPAQUE, &(float){(float)show_full_intensity(cells->buffer->type)});
  program_set(program, STOPS, colormap->stops);
  program_set_int(program, STOP_COUNT, colormap->count);
  program_set(program, OUTSIDER, colormap_outsider(colormap));
}

// `across` by `down` is the most cells that lie under a pixel.
static bool run_parts(Program *program, int64_t groups, int64_t across, int64_t down) {
  int32_t width = (int32_t)MIN(across, PART_CELLS), height = PART_CELLS / width;
  for (int64_t y = 0; y < down; y += height) {
    for (int64_t x = 0; x < across; x += width) {
      program_set(program, PART, (int32_t[]){(int32_t)x, (int32_t)y, width, height});
      if (!program_run_groups(program, groups)) return false;
    }
  }
  return true;
}

static bool paint_cells(Canvas *canvas, Area frame, const Cells *cells, const ShowOptions *options) {
  Buffer *buffer = cells->buffer;
  int64_t rows = buffer->shape.extent[0], columns = buffer->shape.extent[1], row_elements = buffer->size / rows;
  bool quads = cells->channels == 4 && buffer->type->components == 1;
  bool shrinks = columns > frame.width || rows > frame.height;
  int64_t across = divide_rounding_up(columns, frame.width), down = divide_rounding_up(rows, frame.height);
  bool in_parts = across * down > PART_CELLS;
  Program *program = cells_program(cells, quads, shrinks, in_parts);
  if (!program) return false;
  set_colors(program, cells, &options->colormap);
  program_set_int(program, COLUMNS, (int32_t)columns);
  program_set(program, RATIO,
              (int32_t[]){(int32_t)(columns / frame.width), (int32_t)(rows / frame.height),
                          (int32_t)(columns % frame.width), (int32_t)(rows % frame.height)});
  program_set_divisor(program, BY_WIDTH, 2 * frame.width);
  program_set_divisor(program, BY_HEIGHT, 2 * frame.height);

  // Bands of pixel rows whose cells are within reach.
  int64_t reachable_rows = (window_elements(buffer->type->bytes) - 256) / row_elements;
  int64_t most_rows = MIN(frame.height, window_elements((in_parts ? TYPE_FLOAT4 : TYPE_UINT)->bytes) / frame.width);
  int band = (int)MAX(1, MIN(most_rows, (reachable_rows - 2) * frame.height / rows));
  Buffer *pixels = buffer_create(TYPE_UINT, shape_grid(band, frame.width));
  Buffer *sums = pixels && in_parts ? buffer_create(TYPE_FLOAT4, pixels->shape) : NULL;
  bool ok = pixels && (sums || !in_parts);
  for (int top = 0; ok && top < frame.height; top += band) {
    int bottom = MIN(top + band, frame.height), count = (bottom - top) * frame.width;
    int64_t first = top * rows / frame.height, end = divide_rounding_up(bottom * rows, frame.height);
    int32_t lead = window_bind(program, VALUES, buffer, first * row_elements, (end - first) * row_elements);
    program_bind(program, PIXELS, pixels);
    if (sums) program_bind(program, SUMS, sums);
    program_set_int(program, LEAD, quads ? lead / 4 : lead);
    program_set_int(program, FIRST_ROW, (int32_t)first);
    program_set(program, FRAME, (int32_t[]){count, bottom, frame.width, frame.height});
    int64_t groups = divide_rounding_up(count, shrinks ? PIXEL_GROUP_SIZE : 4 * PIXEL_GROUP_SIZE);
    ok = run_parts(program, groups, across, down) &&
         canvas_write_pixels(canvas, pixels,
                             (Area){frame.x, frame.y + frame.height - bottom, frame.width, bottom - top});
  }
  buffer_release(sums);
  buffer_release(pixels);
  return ok;
}

static bool draw_cells(Canvas *canvas, const Cells *cells, const ShowOptions *options) {
  Shape shape = cells->buffer->shape;
  Area frame =
      place(options->area, shape, options->fit == FIT_BY_KIND ? !cells->channels : options->fit == FIT_STRETCH);
  canvas_clear_area(canvas, options->area, black);
  if (!options->smooth) return paint_cells(canvas, frame, cells, options);
  Canvas *small = canvas_create(MIN(shape.extent[1], frame.width), MIN(shape.extent[0], frame.height), 1);
  bool ok =
      small && paint_cells(small, canvas_area(small), cells, options) && canvas_write_scaled(canvas, small, frame);
  canvas_release(small);
  return ok;
}

static bool show_image(Canvas *canvas, Buffer *buffer, int channels, const ShowOptions *options) {
  Cells cells = {buffer, channels, {0, show_full_intensity(buffer->type)}};
  if (options->has_range) choose_range(cells.range, options, NULL, 0);
  return draw_cells(canvas, &cells, options);
}

static bool show_field(Canvas *canvas, Buffer *buffer, const ShowOptions *options) {
  Buffer *summaries = options->has_range ? NULL : summarize(buffer, FIELD_RUN, 1);
  const Summary *read = summaries ? buffer_read(summaries) : NULL;
  Cells cells = {buffer};
  choose_range(cells.range, options, read, read ? summaries->shape.extent[0] : 0);
  buffer_release(summaries);
  return (read || options->has_range) && draw_cells(canvas, &cells, options);
}

static bool show_plot(Canvas *canvas, Buffer *buffer, const ShowOptions *options) {
  Area area = options->area;
  int run = (int)MAX(1, MIN(LONGEST_RUN, buffer->size / ((int64_t)area.width * PLOT_SAMPLES_PER_PIXEL)));
  Plot plot = {
      .runs = divide_rounding_up(buffer->size, run), .elements = buffer->size, .lines = buffer->type->components};
  Buffer *summaries = summarize(buffer, run, plot.lines);
  Buffer *image = summaries ? buffer_create(TYPE_UINT, shape_grid(area.height, area.width)) : NULL;
  plot.summaries = image ? buffer_read(summaries) : NULL;
  uint8_t *pixels = plot.summaries ? buffer_stage(image, 0, image->size) : NULL;
  if (pixels) choose_range(plot.range, options, plot.summaries, plot.runs * plot.lines);
  bool ok = pixels && plot_paint(&plot, pixels, area.width, area.height);
  if (ok) canvas_clear_area(canvas, area, black);
  ok = ok && canvas_write_pixels(canvas, image, area);
  buffer_release(summaries);
  buffer_release(image);
  return ok;
}

bool show_buffer(Canvas *canvas, Buffer *buffer, const ShowOptions *options) {
  Shape shape = buffer->shape;
  if (!element_refuse_matrix(buffer->type, "show")) return false;
  if (shape.rank == 1) return show_plot(canvas, buffer, options);
  if (shape.rank > 3)
    return fail("cannot show a buffer of %s: pick an image of it, as in b[1]", shape_text(shape).text);
  int64_t channels = shape.rank == 3 ? shape.extent[2] : buffer->type->components;
  if (shape.rank == 3 && (buffer->type->components > 1 || (channels != 1 && channels != 3 && channels != 4))) {
    return fail("cannot show a %s buffer of %s: with three dimensions, the last holds 1, 3 or 4 numbers for each pixel",
                buffer->type->name, shape_text(shape).text);
  }
  if (buffer->size == 0) {
    canvas_clear_area(canvas, options->area, black);
    return true;
  }
  return channels >= 3 ? show_image(canvas, buffer, (int)channels, options) : show_field(canvas, buffer, options);
}
