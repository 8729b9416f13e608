// canvas:points and canvas:show.
#include <math.h>

#include "bind/buffer.h"
#include "bind/canvas.h"
#include "bind/list.h"
#include "bind/module.h"
#include "ops/points.h"
#include "ops/show.h"

// A buffer, or a list copied into one that stays on the stack.
static Buffer *check_data(lua_State *L, int index, const char *what) {
  Buffer *buffer = bind_test_buffer(L, index);
  if (buffer) return buffer;
  if (!list_test(L, index)) bind_error(L, "%s must be a buffer or a list, got %s", what, bind_type_name(L, index));
  return bind_push_buffer_from(L, index, NULL, what);
}

static bool is_list_of_lists(lua_State *L, int index) {
  if (!lua_istable(L, index)) return false;
  lua_geti(L, index, 1);
  bool nested = list_test(L, lua_gettop(L));
  lua_pop(L, 1);
  return nested;
}

static void check_color(lua_State *L, int index, Points *points) {
  const Buffer *buffer = bind_test_buffer(L, index);
  // A palette's row of numbers is one colour, as a list of them is.
  bool is_one_row = buffer && class_test(L, index, &buffer_row_class) && buffer->shape.rank == 1 &&
                    buffer->type->components == 1 && buffer->size <= 4;
  if ((buffer && !is_one_row) || is_list_of_lists(L, index)) {
    points->colors = check_data(L, index, "color");
  } else {
    scalars_check(L, index, TYPE_FLOAT, list_test(L, index) && luaL_len(L, index) == 3 ? 3 : 4, points->color, "color");
  }
}

static void check_size(lua_State *L, int index, Points *points) {
  if (lua_type(L, index) != LUA_TNUMBER) {
    if (!list_test(L, index) && !bind_test_buffer(L, index)) {
      bind_error(L, "size must be a number or a buffer, got %s", bind_type_name(L, index));
    }
    points->sizes = check_data(L, index, "size");
    return;
  }
  double size = lua_tonumber(L, index);
  if (!(size > 0 && size <= POINT_MAX_SIZE)) {
    bind_error(L, "size must be above 0 and at most %d pixels, got %g", POINT_MAX_SIZE, size);
  }
  points->size = (int)fmax(1, round(size));
}

static int draw_points(lua_State *L) {
  bind_check_canvas(L, 1);
  lua_settop(L, 3);
  options_check(L, 3, (const char *[]){"color", "size", "camera", "blend", NULL});
  Points points = {.color = {1, 1, 1, 1}, .camera = {[0] = 1, [5] = 1, [10] = 1, [15] = 1}, .size = 1};
  if (option_push(L, 3, "size")) check_size(L, lua_gettop(L), &points);
  if (option_push(L, 3, "camera")) scalars_check(L, lua_gettop(L), TYPE_FLOAT, 16, points.camera, "camera");
  if (option_push(L, 3, "blend")) {
    points.blend = bind_check_choice(L, lua_gettop(L), "blend", (const char *[]){"depth", "add", NULL});
  }
  if (option_push(L, 3, "color")) check_color(L, lua_gettop(L), &points);
  points.positions = check_data(L, 2, "positions");
  bind_ensure(L, points_draw(bind_check_canvas(L, 1), &points));
  return 0;
}

static void check_colormap(lua_State *L, int index, Colormap *colormap) {
  if (!lua_istable(L, index)) {
    colormap_load(colormap, bind_check_choice(L, index, "colormap", colormap_names));
    return;
  }
  lua_Integer count = luaL_len(L, index);
  if (count < 2 || count > COLORMAP_MAX_STOPS || !is_list_of_lists(L, index)) {
    bind_error(L, "colormap must be a name, or a list of 2 to %d colours such as {{0, 0, 0}, {1, 0.5, 0}}",
               COLORMAP_MAX_STOPS);
  }
  colormap->count = (int)count;
  scalars_check(L, index, TYPE_FLOAT, 3 * colormap->count, colormap->stops, "colormap");
}

static int show(lua_State *L) {
  bind_check_canvas(L, 1);
  lua_settop(L, 3);
  options_check(L, 3, (const char *[]){"colormap", "range", "stretch", "smooth", NULL});
  ShowOptions options = {.smooth = option_boolean(L, 3, "smooth", false)};
  colormap_load(&options.colormap, 0);
  if (option_push(L, 3, "colormap")) check_colormap(L, lua_gettop(L), &options.colormap);
  if (option_push(L, 3, "stretch"))
    options.fit = option_boolean(L, 3, "stretch", false) ? FIT_STRETCH : FIT_KEEP_PROPORTIONS;
  options.has_range = option_push(L, 3, "range");
  if (options.has_range) {
    double *range = options.range;
    scalars_check(L, lua_gettop(L), TYPE_DOUBLE, 2, range, "range");
    if (!isfinite(range[0]) || !isfinite(range[1]) || range[0] / 2 == range[1] / 2) {
      bind_error(L, "range must be two different finite numbers, got {%g, %g}", range[0], range[1]);
    }
  }
  Buffer *buffer = check_data(L, 2, "what is shown");
  bind_ensure(L, show_buffer(bind_check_canvas(L, 1), buffer, &options));
  return 0;
}

void bind_open_pictures(lua_State *L) {
  class_extend(L, &canvas_class, NULL, (const luaL_Reg[]){{"points", draw_points}, {"show", show}, {NULL, NULL}});
}
