// canvas:lines and canvas:mesh. Each describes its data in a job, from which lua/gpuhost/meshes.lua makes the two
// functions of a canvas:draw.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "bind/canvas.h"
#include "bind/draw.h"
#include "bind/drawing.h"
#include "bind/openers.h"
#include "ops/convert.h"
#include "ops/mesh.h"
#include "ops/vectors.h"
#include "values/buffer.h"
#include "values/list.h"
#include "values/loader.h"
#include "values/matrix.h"
#include "values/vector.h"

enum { CANVAS = 1, POSITIONS, OPTIONS, JOB };

// A flat buffer, and where it is on the stack.
typedef struct {
  Buffer *buffer;
  int index;
  Shape shape;      // of the items as they were given
  uint64_t version; // of the buffer that was given
} Items;

static Items push_scratch(lua_State *L, const ElementType *type, int64_t count) {
  Buffer *buffer = bind_push_scratch(L, type, shape_flat(count));
  return (Items){buffer, lua_gettop(L), buffer->shape};
}

// The value at `index`, from which `given` came, if that is a flat buffer of the type already; else a copy.
static Items flatten(lua_State *L, int index, Buffer *given, const ElementType *type, Shape shape) {
  bool is_itself = class_test(L, index, &buffer_class) && bind_test_buffer(L, index) == given;
  if (is_itself && given->type == type && given->shape.rank == 1) return (Items){given, index, shape, given->version};
  Items items = push_scratch(L, type, shape_size(shape));
  bind_ensure(L, convert_buffer(items.buffer, given));
  items.shape = shape;
  items.version = given->version;
  return items;
}

static Items as_vectors(lua_State *L, int index, Buffer *given, int fewest, const char *what) {
  Vectors vectors;
  bind_ensure(L, vectors_see(&vectors, given, fewest, what));
  Shape shape = vectors.stride > 1 ? shape_part(given->shape, 0, given->shape.rank - 1) : given->shape;
  return flatten(L, index, given, element_type_of(TYPE_FLOAT, given->size ? vectors.type->components : 3), shape);
}

static Items check_vectors(lua_State *L, int index, int fewest, const char *what) {
  return as_vectors(L, index, drawing_data(L, index, what), fewest, what);
}

static void give(lua_State *L, const char *name, Items items) {
  lua_pushvalue(L, items.index);
  lua_setfield(L, JOB, name);
}

static void give_vector(lua_State *L, const char *name, int count, const double *components) {
  memcpy(vector_push(L, count)->components, components, (size_t)count * sizeof *components);
  lua_setfield(L, JOB, name);
}

static void give_integer(lua_State *L, const char *name, int64_t value) {
  lua_pushinteger(L, value);
  lua_setfield(L, JOB, name);
}

// What both calls have.
typedef struct {
  KernelDraw draw;
  Items positions, indices, colors;
  Mat4 camera;
  Where where;
} Figure;

static void begin(lua_State *L, Figure *figure, const char *const *options) {
  bind_check_canvas(L, CANVAS);
  lua_settop(L, OPTIONS);
  options_check(L, OPTIONS, options);
  bind_reserve(L, 3 * LUA_MINSTACK);
  lua_createtable(L, 0, 12);
  *figure = (Figure){kernel_draw_begin(L, OPTIONS), check_vectors(L, POSITIONS, 2, "positions")};
  give(L, "positions", figure->positions);
  drawing_camera(L, OPTIONS, figure->draw.camera);
  for (int i = 0; i < 16; i++) figure->camera.m[i] = figure->draw.camera[i];
  // Each of these pushes the option's own value first.
  int value = lua_gettop(L) + 1;
  Buffer *colors = drawing_color(L, OPTIONS, figure->draw.tint);
  if (colors) figure->colors = as_vectors(L, value, colors, 3, "color");
  value = lua_gettop(L) + 1;
  Buffer *indices = kernel_draw_indices(L, OPTIONS);
  if (indices) figure->indices = flatten(L, value, indices, indices->type, indices->shape);
}

static void give_colors(lua_State *L, const Figure *figure) {
  if (!figure->colors.buffer) return;
  int64_t positions = figure->positions.buffer->size, colors = figure->colors.buffer->size;
  if (colors != positions) bind_error(L, "there are %" PRId64 " positions and %" PRId64 " colours", positions, colors);
  give(L, "colors", figure->colors);
}

// The indices, or else the positions, of which `step` make one piece. `advice` ends the message if some are left over.
static Count count_items(lua_State *L, Figure *figure, bool has_option, int step, const char *advice) {
  const char *what = figure->indices.buffer ? "indices" : "positions";
  Items items = figure->indices.buffer ? figure->indices : figure->positions;
  kernel_draw_check_rows(L, items.shape, step, what);
  int64_t all = items.buffer->size;
  if (has_option && option_push(L, OPTIONS, "count"))
    return drawing_count(L, lua_gettop(L), "count", all, what, &figure->where);
  if (all % step != 0) bind_error(L, "there are %" PRId64 " %s, and %s", all, what, advice);
  return (Count){all};
}

static int finish(lua_State *L, KernelDraw *draw, const char *maker) {
  loader_require(L, "gpuhost.meshes");
  lua_getfield(L, -1, maker);
  lua_pushvalue(L, JOB);
  lua_call(L, 1, 2);
  draw->fragment = lua_gettop(L);
  draw->vertex = draw->fragment - 1;
  kernel_draw_run(L, draw);
  return 0;
}

static double check_width(lua_State *L) {
  if (!option_push(L, OPTIONS, "width")) return 1;
  double width = bind_check_number(L, lua_gettop(L), "width");
  if (!(width > 0 && width <= 1e6)) bind_error(L, "width must be above 0 and at most a million pixels, got %g", width);
  return width;
}

static int draw_lines(lua_State *L) {
  Figure figure;
  begin(L, &figure,
        (const char *const[]){"strip", "indices", "width", "color", "camera", "blend", "depth", "count", NULL});
  KernelDraw *draw = &figure.draw;
  bool is_strip = option_boolean(L, OPTIONS, "strip", false);
  give_colors(L, &figure);
  if (figure.indices.buffer) give(L, "indices", figure.indices);
  draw->count = count_items(L, &figure, true, is_strip ? 1 : 2, "a line takes two: pass strip = true to join them all");
  double width = check_width(L);
  bool is_thin = width <= 1;
  if (is_thin) draw->mode = DRAW_LINES;
  draw->count.grouping = (Grouping){is_strip, is_strip ? 1 : 2, is_thin ? 2 : 6};
  give_integer(L, "count", draw->count.number);
  if (draw->count.cell) {
    option_push(L, OPTIONS, "count");
    give(L, "cell", flatten(L, lua_gettop(L), draw->count.cell, TYPE_INT, shape_flat(1)));
  }
  Shape rows = (figure.indices.buffer ? figure.indices : figure.positions).shape;
  if (is_strip) give_integer(L, "stripLength", rows.extent[rows.rank - 1] > 0 ? rows.extent[rows.rank - 1] : 1);

  // A line thinner than a pixel would break up, so it fades instead.
  draw->tint[3] *= (float)fmin(width, 1);
  lua_pushnumber(L, width / 2);
  lua_setfield(L, JOB, "radius");
  const Canvas *canvas = bind_check_canvas(L, CANVAS);
  // How far out lines are cut short, in half canvases: their ends must stay out of sight.
  lua_pushnumber(L, 8 + 2 * width / fmin(canvas->width, canvas->height));
  lua_setfield(L, JOB, "margin");
  give_vector(L, "halfSize", 2, (double[]){canvas->width / 2.0, canvas->height / 2.0});
  give_vector(L, "pixelSize", 2, (double[]){2.0 / canvas->width, 2.0 / canvas->height});
  mat4_push(L, figure.camera);
  lua_setfield(L, JOB, "camera");
  memcpy(draw->camera, (float[16]){[0] = 1, [5] = 1, [10] = 1, [15] = 1}, sizeof draw->camera);
  draw->is_nudged = true;
  const double *view = figure.camera.m;
  // From a whole pixel position to the middle of the pixel that it names.
  if (is_strip && canvas->samples == 1)
    give_vector(L, "inward", 2, (double[]){0.5 * heading_of(view[0], view[4]), 0.5 * heading_of(view[1], view[5])});
  return finish(L, draw, is_thin ? "hairlines" : "lines");
}

static bool holds_matrices(lua_State *L, int index, const ElementType **type) {
  const Buffer *buffer = bind_test_buffer(L, index);
  const Matrix *first = !buffer && lua_istable(L, index) && lua_geti(L, index, 1) ? matrix_test(L, -1) : NULL;
  *type = buffer ? buffer->type : first ? matrix_type(first) : TYPE_FLOAT;
  return (*type)->order > 2;
}

// Returns how many there are, or -1 without the option.
static int64_t give_instances(lua_State *L) {
  if (!option_push(L, OPTIONS, "instances")) return -1;
  int index = lua_gettop(L);
  const ElementType *type;
  if (!holds_matrices(L, index, &type)) {
    Items places = check_vectors(L, index, 2, "instances");
    give(L, "places", places);
    return places.buffer->size;
  }
  Buffer *given =
      lua_istable(L, index) ? bind_push_buffer_from(L, index, type, "instances") : bind_check_buffer(L, index);
  give(L, "matrices", flatten(L, index, given, type, given->shape));
  return given->size;
}

static double length_of(const double v[3]) { return hypot(hypot(v[0], v[1]), v[2]); }

// Gives the light's direction and what tells the side that is seen, unless `light` is false.
static bool give_light(lua_State *L, const Figure *figure) {
  bool is_given = option_push(L, OPTIONS, "light");
  if (is_given && !lua_toboolean(L, -1)) return false;
  double light[3] = {0};
  if (is_given) scalars_check(L, lua_gettop(L), TYPE_DOUBLE, 3, light, "light");
  // By default it is behind the viewer's left shoulder. A camera's rows point right, up and away.
  for (int row = 0; !is_given && row < 3; row++) {
    const double *m = figure->camera.m, axis[] = {m[row], m[4 + row], m[8 + row]}, weights[] = {-0.3, 0.5, -1};
    for (int k = 0; k < 3; k++) light[k] += length_of(axis) > 0 ? weights[row] * axis[k] / length_of(axis) : 0;
  }
  double length = length_of(light);
  if (is_given && !(length > 0 && isfinite(length))) bind_error(L, "light must be a direction, such as {0, 1, 0}");
  for (int k = 0; k < 3; k++) light[k] /= length > 0 ? length : 1;
  give_vector(L, "light", 3, light);
  // With a light of its own and no camera, a mesh has no viewer, and its normals are taken as they are.
  Mat4 inverse;
  bool has_viewer = (!is_given || option_push(L, OPTIONS, "camera")) && mat4_inverse(&inverse, &figure->camera);
  if (has_viewer && lua_getfield(L, JOB, "normals") != LUA_TNIL) {
    give_vector(L, "eye", 4, (double[]){-inverse.m[8], -inverse.m[9], -inverse.m[10], -inverse.m[11]});
    return true;
  }
  // What to multiply a normal by where the corners run anticlockwise on the canvas, and where they do not.
  double side = determinant_of(figure->camera.m, 4) < 0 ? 1 : -1;
  give_vector(L, "sides", 2, (double[]){has_viewer ? side : 1, has_viewer ? -side : 1});
  return true;
}

// Returns whether the option asks for flat faces.
static bool give_normals(lua_State *L, const Figure *figure) {
  if (!option_push(L, OPTIONS, "normals")) return false;
  if (lua_type(L, -1) == LUA_TSTRING)
    return bind_check_choice(L, lua_gettop(L), "normals", (const char *const[]){"smooth", "flat", NULL});
  Items normals = check_vectors(L, lua_gettop(L), 3, "normals");
  int64_t positions = figure->positions.buffer->size;
  if (normals.buffer->size != positions)
    bind_error(L, "there are %" PRId64 " positions and %" PRId64 " normals", positions, normals.buffer->size);
  give(L, "normals", normals);
  return false;
}

// What a surface's indices or a mesh's normals are worked out from.
typedef struct {
  uint64_t inputs[5];
} Derivation;

// Pushes the last one of these positions, which lives as long as they do. Its user value is its buffer, if that is
// kept.
static Derivation *push_last_derivation(lua_State *L) {
  if (!luaL_getsubtable(L, LUA_REGISTRYINDEX, "gpuhost.derivations")) {
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_pushvalue(L, -1);
    lua_setmetatable(L, -2);
  }
  lua_pushvalue(L, POSITIONS);
  if (lua_rawget(L, -2) != LUA_TNIL) return lua_touserdata(L, -1);
  lua_pushvalue(L, POSITIONS);
  Derivation *last = lua_newuserdatauv(L, sizeof *last, 1);
  *last = (Derivation){{UINT64_MAX}};
  lua_copy(L, -1, -3);
  lua_rawset(L, -4);
  return last;
}

// Pushes a buffer that `fill` has filled. It is kept once two calls in a row want the same, so that a mesh that stays
// as it is costs only its drawing, and one that moves holds no more memory.
static Items push_derived(lua_State *L, const Figure *figure, Derivation wanted, const ElementType *type, int64_t count,
                          bool (*fill)(Buffer *, const Figure *)) {
  Derivation *last = push_last_derivation(L);
  int holder = lua_gettop(L);
  bool is_same = memcmp(last, &wanted, sizeof wanted) == 0;
  if (!is_same) {
    *last = wanted;
    lua_pushnil(L);
    lua_setiuservalue(L, holder, 1);
    bind_ensure(L, fill(bind_push_scratch(L, type, shape_flat(count)), figure));
  } else if (lua_getiuservalue(L, holder, 1) == LUA_TNIL) {
    bind_ensure(L, fill(bind_push_new_buffer(L, type, shape_flat(count)), figure));
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, holder, 1);
  }
  return (Items){bind_check_buffer(L, -1), lua_gettop(L), shape_flat(count)};
}

static bool fill_indices(Buffer *indices, const Figure *figure) {
  return mesh_surface_indices(indices, (int)figure->positions.shape.extent[1]);
}

static bool fill_normals(Buffer *normals, const Figure *figure) {
  const KernelDraw *draw = &figure->draw;
  return mesh_smooth_normals(normals, figure->positions.buffer, draw->indices, draw->count.number, draw->count.cell);
}

static void give_smooth_normals(lua_State *L, const Figure *figure) {
  const Count *count = &figure->draw.count;
  int64_t vertices = figure->positions.buffer->size;
  Derivation wanted = {{figure->positions.version, figure->indices.version, count->cell ? count->cell->version : 0,
                        count->number, vertices}};
  give(L, "normals", push_derived(L, figure, wanted, TYPE_FLOAT3, vertices, fill_normals));
}

static void make_surface(lua_State *L, Figure *figure) {
  Shape shape = figure->positions.shape;
  if (shape.rank > 2)
    bind_error(L, "positions must be a list or a 2-D surface, and has the shape %s", shape_text(shape).text);
  int64_t cells = shape_size(shape) > 0 ? (shape.extent[0] - 1) * (shape.extent[1] - 1) : 0;
  Derivation wanted = {{shape.extent[0], shape.extent[1]}};
  figure->indices = push_derived(L, figure, wanted, TYPE_INT, 6 * cells, fill_indices);
  give_integer(L, "columns", shape.extent[1] > 0 ? shape.extent[1] : 1);
}

static int draw_mesh(lua_State *L) {
  Figure figure;
  begin(L, &figure,
        (const char *const[]){"indices", "normals", "light", "instances", "color", "camera", "blend", "depth", "count",
                              NULL});
  KernelDraw *draw = &figure.draw;
  bool is_surface = !figure.indices.buffer && figure.positions.shape.rank > 1;
  if (is_surface) make_surface(L, &figure);
  int64_t instances = give_instances(L);
  if (instances >= 0) draw->instances = drawing_count_option(L, OPTIONS, instances, "instances", &figure.where);
  draw->count = count_items(L, &figure, instances < 0, 3, "a triangle takes three");
  give_integer(L, "count", draw->count.number);
  if (figure.colors.buffer && figure.colors.buffer->size == instances) {
    give(L, "instanceColors", figure.colors);
  } else {
    give_colors(L, &figure);
  }

  bool is_flat = give_normals(L, &figure), is_lit = give_light(L, &figure);
  if (figure.indices.buffer && is_flat) {
    // Each corner needs its whole triangle, so the vertex function looks the indices up itself.
    give(L, "indices", figure.indices);
  } else if (figure.indices.buffer) {
    draw->indices = figure.indices.buffer;
    lua_pushstring(L, is_surface ? "surface" : "indices");
    lua_setfield(L, JOB, "source");
  }
  if (is_lit && draw->indices && !is_surface && lua_getfield(L, JOB, "normals") == LUA_TNIL)
    give_smooth_normals(L, &figure);
  return finish(L, draw, "mesh");
}

void bind_open_meshes(lua_State *L) {
  class_extend(L, &canvas_class, NULL, (const luaL_Reg[]){{"lines", draw_lines}, {"mesh", draw_mesh}, {NULL, NULL}});
}
