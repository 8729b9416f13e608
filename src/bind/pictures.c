// canvas:points and canvas:show.
#include <math.h>

#include "bind/canvas.h"
#include "bind/drawing.h"
#include "bind/openers.h"
#include "device/device.h"
#include "ops/points.h"
#include "ops/show.h"
#include "values/buffer.h"
#include "values/list.h"

static void check_size(lua_State *L, int index, Points *points) {
  if (lua_type(L, index) != LUA_TNUMBER) {
    if (!list_test(L, index) && !bind_test_buffer(L, index)) {
      bind_error(L, "size must be a number or a buffer, got %s", bind_type_name(L, index));
    }
    points->sizes = drawing_data(L, index, "size");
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
  options_check(L, 3, (const char *[]){"color", "size", "shape", "sprite", "camera", "blend", "depth", "count", NULL});
  Points points = {.paint = drawing_paint(L, 3, PAINT_DEPTH)};
  drawing_camera(L, 3, points.camera);
  points.colors = drawing_color(L, 3, points.color);
  if (option_push(L, 3, "size")) check_size(L, lua_gettop(L), &points);
  if (option_push(L, 3, "shape")) {
    points.shape = bind_check_choice(L, lua_gettop(L), "shape", (const char *[]){"square", "circle", "sphere", NULL});
  }
  if (option_push(L, 3, "sprite")) points.sprite = drawing_data(L, lua_gettop(L), "sprite");
  points.positions = drawing_data(L, 2, "positions");
  int64_t total;
  bind_ensure(L, points_count(points.positions, &total));
  Where where;
  points.count = drawing_count_option(L, 3, total, "positions", &where);
  if (points.sizes) {
    where = bind_where(L);
    points.where = where.text;
  }
  bind_ensure(L, points_draw(bind_check_canvas(L, 1), &points));
  return 0;
}

static void check_colormap(lua_State *L, int index, Colormap *colormap) {
  if (!lua_istable(L, index)) {
    colormap_load(colormap, bind_check_choice(L, index, "colormap", colormap_names));
    return;
  }
  lua_Integer count = luaL_len(L, index);
  if (count < 2 || count > COLORMAP_MAX_STOPS || !drawing_is_list_of_lists(L, index)) {
    bind_error(L, "colormap must be a name, or a list of 2 to %d colours such as {{0, 0, 0}, {1, 0.5, 0}}",
               COLORMAP_MAX_STOPS);
  }
  colormap->count = (int)count;
  scalars_check(L, index, TYPE_FLOAT, 3 * colormap->count, colormap->stops, "colormap");
}

// {x, y, width, height} from the top left, with its edges rounded to whole pixels.
static Area check_rect(lua_State *L, int index, int canvas_height) {
  enum { FARTHEST = 1 << 30 };
  double rect[4];
  scalars_check(L, index, TYPE_DOUBLE, 4, rect, "rect");
  int edges[2][2], most = device_info()->canvas_extent;
  for (int axis = 0; axis < 2; axis++) {
    double start = rect[axis], length = rect[axis + 2];
    if (!(fabs(start) <= FARTHEST && length >= 0 && length <= most)) {
      bind_error(L, "rect must be {x, y, width, height} in pixels, with sides from 0 to %d; got {%g, %g, %g, %g}", most,
                 rect[0], rect[1], rect[2], rect[3]);
    }
    edges[axis][0] = (int)floor(start + 0.5);
    edges[axis][1] = (int)floor(start + length + 0.5);
  }
  return (Area){edges[0][0], canvas_height - edges[1][1], edges[0][1] - edges[0][0], edges[1][1] - edges[1][0]};
}

static int show(lua_State *L) {
  bind_check_canvas(L, 1);
  lua_settop(L, 3);
  options_check(L, 3, (const char *[]){"colormap", "range", "stretch", "smooth", "rect", NULL});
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
  Buffer *buffer = drawing_data(L, 2, "what is shown");
  Area whole = canvas_area(bind_check_canvas(L, 1));
  options.area = option_push(L, 3, "rect") ? check_rect(L, lua_gettop(L), whole.height) : whole;
  if (options.area.width > 0 && options.area.height > 0)
    bind_ensure(L, show_buffer(bind_check_canvas(L, 1), buffer, &options));
  return 0;
}

void bind_open_pictures(lua_State *L) {
  class_extend(L, &canvas_class, NULL, (const luaL_Reg[]){{"points", draw_points}, {"show", show}, {NULL, NULL}});
}
