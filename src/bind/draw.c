#include "bind/draw.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "bind/canvas.h"
#include "bind/drawing.h"
#include "bind/kernel_options.h"
#include "bind/openers.h"
#include "kernel/cache.h"
#include "kernel/kernel.h"
#include "kernel/plan.h"
#include "kernel/slots.h"
#include "values/buffer.h"
#include "values/list.h"
#include "values/matrix.h"

// Nothing else bounds a count that only the device knows, and a draw cannot be interrupted.
enum { MOST_UNBOUNDED_VERTICES = 1 << 28, MOST_UNBOUNDED_INSTANCES = 1 << 24, MAX_POINT_SIZE = 255 };

KernelDraw kernel_draw_begin(lua_State *L, int options) {
  return (KernelDraw){.options = options,
                      .mode = DRAW_TRIANGLES,
                      .instances = {1},
                      .camera = {[0] = 1, [5] = 1, [10] = 1, [15] = 1},
                      .tint = {1, 1, 1, 1},
                      .point_size = 1,
                      .paint = drawing_paint(L, options, PAINT_DEPTH)};
}

Buffer *kernel_draw_indices(lua_State *L, int options) {
  if (!option_push(L, options, "indices")) return NULL;
  int index = lua_gettop(L);
  Buffer *buffer = bind_test_buffer(L, index);
  if (!buffer && !list_test(L, index))
    bind_error(L, "indices must be a buffer or a list, got %s", bind_type_name(L, index));
  if (buffer && (buffer->type->components > 1 || buffer->type == TYPE_BOOL))
    bind_error(L, "indices must hold whole numbers, got %s %s", buffer->type->name, shape_text(buffer->shape).text);
  bool is_ready = buffer && (buffer->type == TYPE_INT || buffer->type == TYPE_UINT);
  return is_ready ? buffer : bind_push_buffer_from(L, index, TYPE_INT, "indices");
}

void kernel_draw_check_rows(lua_State *L, Shape shape, int step, const char *what) {
  int64_t length = shape.extent[shape.rank - 1];
  if (shape.rank == 1 || length == 1 || length % step == 0) return;
  bind_error(L, "%s has rows of %" PRId64 ", and %s", what, length,
             step == 3 ? "a triangle takes three: give each triangle a row, or pass one flat list"
                       : "a line takes two: give each line a row, or draw strips");
}

// The title is the caller's line, which `where` holds: a fault of the indices is laid on it.
static void select_kernel(lua_State *L, const KernelDraw *draw, KernelCall *call, Captured *captured, Where *where) {
  int64_t vertices = count_vertices(&draw->count);
  if (vertices > INT32_MAX)
    bind_error(L, "a draw of %" PRId64 " vertices is too large: the limit is 2^31 - 1", vertices);
  *where = bind_where(L);
  *call = (KernelCall){.title = where->text,
                       .key = {.mode = draw->indices ? MODE_DRAW_INDEXED : MODE_DRAW,
                               .line = hash_bytes(0, where->text, strlen(where->text))},
                       .shape = shape_grid(vertices, draw->instances.number),
                       .options = draw->options,
                       .argument_count = 2,
                       .arguments = {draw->vertex, draw->fragment}};
  kernel_read_real(L, call);
  kernel_select(L, call, captured);
  kernel_view_source(L, call, call->kernel->program);
}

static bool rasterize(Canvas *canvas, const KernelDraw *wanted, const Kernel *kernel) {
  Draw draw = paint_draw(canvas, wanted->paint, wanted->mode, count_vertices(&wanted->count));
  draw.indices = wanted->indices;
  draw.point_size = wanted->mode == DRAW_POINTS ? wanted->point_size : 0;
  draw.instances = (int)wanted->instances.number;
  draw.blend.enabled = wanted->paint.blend == PAINT_ADD || !kernel->is_opaque || !(wanted->tint[3] >= 1);
  if (!wanted->count.cell && !wanted->instances.cell)
    return draw.instances == 0 || program_draw(kernel->program, &draw);
  draw.command = count_settle(&wanted->count, &wanted->instances);
  bool ok = draw.command && program_draw(kernel->program, &draw);
  buffer_release(draw.command);
  return ok;
}

// Drivers put a point or a line that lies between two pixels on either side, so the camera is shifted a little, the way
// that the positions grow. The matrices that the functions capture tell which way that is, as the option does. With
// neither, it is right and down, as pixels are counted.
static void nudge(lua_State *L, const KernelDraw *draw, const KernelCall *call, float camera[16]) {
  const Canvas *canvas = bind_check_canvas(L, 1);
  const float share = 1.0F / 64; // of a pixel
  for (int axis = 0; axis < 2; axis++) {
    float step = 2 * share / (float)(axis ? canvas->height : canvas->width);
    step *= heading_of(draw->camera[axis], draw->camera[4 + axis]);
    bool has_matrix = draw->has_camera;
    for (int input = 0; input < call->kernel->input_count; input++) {
      const Matrix *matrix = matrix_test(L, call->anchor + 1 + input);
      if (matrix) step *= heading_of(matrix->entries[axis], matrix->entries[matrix->order + axis]);
      has_matrix |= matrix != NULL;
    }
    if (axis == 1 && !has_matrix) step = -step;
    for (float *column = camera; column < camera + 16; column += 4) column[axis] += step * column[3];
  }
}

void kernel_draw_run(lua_State *L, const KernelDraw *draw) {
  Captured captured[KERNEL_MAX_INPUTS];
  KernelCall call;
  Where where;
  select_kernel(L, draw, &call, captured, &where);
  kernel_prepare(L, &call);
  Canvas *canvas = bind_check_canvas(L, 1);
  Program *program = call.kernel->program;
  kernel_apply(L, &call, program, DRAW_OWN_SLOTS);
  float camera[16];
  memcpy(camera, draw->camera, sizeof camera);
  if (draw->is_nudged) nudge(L, draw, &call, camera);
  program_set(program, DRAW_CAMERA, camera);
  program_set(program, DRAW_TINT, draw->tint);
  kernel_finish(L, &call, rasterize(canvas, draw, call.kernel));
}

static void read_mode(lua_State *L, KernelDraw *draw) {
  // In the order of DrawMode.
  static const char *const names[] = {"points",    "lines",          "line_loop",    "line_strip",
                                      "triangles", "triangle_strip", "triangle_fan", NULL};
  if (option_push(L, draw->options, "mode")) draw->mode = bind_check_choice(L, lua_gettop(L), "mode", names);
  if (!option_push(L, draw->options, "size")) return;
  if (draw->mode != DRAW_POINTS)
    bind_error(L, "size is for the mode \"points\"; canvas:lines draws lines of any width");
  double size = bind_check_number(L, lua_gettop(L), "size");
  if (!(size > 0 && size <= MAX_POINT_SIZE))
    bind_error(L, "size must be above 0 and at most %d pixels, got %g", MAX_POINT_SIZE, size);
  draw->point_size = (float)fmax(1, round(size));
}

static void read_counts(lua_State *L, KernelDraw *draw, int count, Where *where) {
  const char *items = draw->indices ? "indices" : "vertices";
  if (lua_isnil(L, count)) bind_error(L, "count must be a number or a buffer of one int, got nil");
  int64_t most = draw->indices ? draw->indices->size : lua_isuserdata(L, count) ? MOST_UNBOUNDED_VERTICES : INT64_MAX;
  draw->count = drawing_count(L, count, "count", most, items, where);
  int64_t number = draw->count.number;
  // It was perhaps meant as the number of vertices.
  if (draw->indices && draw->mode == DRAW_TRIANGLES && number < most && number % 3 != 0) {
    bind_error(
        L, "count is %" PRId64 ", which ends inside a triangle: it says how many of the %" PRId64 " indices to draw",
        number, most);
  }
  if (option_push(L, draw->options, "count")) {
    if (draw->count.cell)
      bind_error(L, "with the option 'count', the first argument must be a number: the most to draw");
    draw->count = drawing_count(L, lua_gettop(L), "the option 'count'", number, items, where);
  }
  if (!option_push(L, draw->options, "instances")) return;
  most = lua_isuserdata(L, -1) ? MOST_UNBOUNDED_INSTANCES : INT64_MAX;
  draw->instances = drawing_count(L, lua_gettop(L), "instances", most, "instances", where);
  if (draw->instances.number > INT32_MAX) bind_error(L, "instances must be at most 2^31 - 1");
}

// The arguments are count, vertex, fragment and options, from `count` on.
static KernelDraw read_draw(lua_State *L, int count, const char *title, Where *where) {
  int options = count + 3;
  lua_settop(L, options);
  bind_check_function(L, count + 1, title);
  bind_check_function(L, count + 2, title);
  options_check(L, options,
                (const char *const[]){"mode", "indices", "instances", "count", "camera", "color", "blend", "depth",
                                      "size", "precision", "seed", "viewSource", NULL});
  KernelDraw draw = kernel_draw_begin(L, options);
  draw.vertex = count + 1;
  draw.fragment = count + 2;
  read_mode(L, &draw);
  draw.is_nudged = draw.mode < DRAW_TRIANGLES;
  draw.has_camera = option_push(L, options, "camera");
  drawing_camera(L, options, draw.camera);
  if (drawing_color(L, options, draw.tint))
    bind_error(L, "color must be one colour here: return each vertex's own from the vertex function");
  draw.indices = kernel_draw_indices(L, options);
  int step = draw.mode == DRAW_TRIANGLES ? 3 : draw.mode == DRAW_LINES ? 2 : 1;
  if (draw.indices) kernel_draw_check_rows(L, draw.indices->shape, step, "indices");
  read_counts(L, &draw, count, where);
  return draw;
}

static int canvas_draw(lua_State *L) {
  bind_check_canvas(L, 1);
  Where where;
  KernelDraw draw = read_draw(L, 2, "canvas:draw", &where);
  kernel_draw_run(L, &draw);
  return 0;
}

int kernel_draw_source(lua_State *L) {
  Captured captured[KERNEL_MAX_INPUTS];
  KernelCall call;
  Where where;
  KernelDraw draw = read_draw(L, 1, "gpu.source", &where);
  select_kernel(L, &draw, &call, captured, &where);
  lua_pushstring(L, program_glsl(call.kernel->program));
  return 1;
}

void bind_open_draw(lua_State *L) {
  class_extend(L, &canvas_class, NULL, (const luaL_Reg[]){{"draw", canvas_draw}, {NULL, NULL}});
}
