// canvas:text.
#include <math.h>

#include "bind/canvas.h"
#include "bind/drawing.h"
#include "bind/openers.h"
#include "ops/lettering.h"

enum { CANVAS = 1, TEXT, X, Y, OPTIONS };
enum { DEFAULT_SIZE = 16 };

static int check_size(lua_State *L) {
  double size = option_push(L, OPTIONS, "size") ? bind_check_number(L, lua_gettop(L), "size") : DEFAULT_SIZE;
  if (!(size > 0 && size <= FONT_MAX_SIZE))
    bind_error(L, "size must be above 0 and at most %d pixels, got %g", FONT_MAX_SIZE, size);
  return (int)fmax(1, round(size));
}

// Returns false for a place that cannot be seen.
static bool read_place(lua_State *L, Lettering *lettering) {
  double x = bind_check_number(L, X, "x"), y = bind_check_number(L, Y, "y"), depth = -1;
  bool has_z = option_push(L, OPTIONS, "z");
  double z = has_z ? bind_check_number(L, lua_gettop(L), "z") : 0;
  if (option_push(L, OPTIONS, "camera")) {
    float camera[16];
    double clip[4];
    drawing_camera(L, OPTIONS, camera);
    for (int row = 0; row < 4; row++)
      clip[row] = camera[row] * x + camera[4 + row] * y + camera[8 + row] * z + camera[12 + row];
    const Canvas *canvas = bind_check_canvas(L, CANVAS);
    x = (1 + clip[0] / clip[3]) / 2 * canvas->width;
    y = (1 - clip[1] / clip[3]) / 2 * canvas->height;
    depth = clip[3] > 0 ? clip[2] / clip[3] : NAN;
  } else if (has_z) {
    bind_error(L, "z needs a camera; without one, x and y are pixels");
  }
  if (!(fabs(x) < 0x1p53 && fabs(y) < 0x1p53 && fabs(depth) <= 1)) return false;
  lettering->x = (int64_t)floor(x + 0.5);
  lettering->y = (int64_t)floor(y + 0.5);
  lettering->depth = (float)depth;
  return true;
}

static int draw_text(lua_State *L) {
  bind_check_canvas(L, CANVAS);
  lua_settop(L, OPTIONS);
  if (!lua_isstring(L, TEXT)) bind_error(L, "the text must be a string or a number, got %s", bind_type_name(L, TEXT));
  options_check(L, OPTIONS, (const char *[]){"size", "align", "color", "camera", "z", "blend", "depth", "count", NULL});
  Lettering lettering = {.size = check_size(L), .paint = drawing_paint(L, OPTIONS, PAINT_ALPHA)};
  lettering.text = lua_tolstring(L, TEXT, &lettering.length);
  if (lettering.length > INT32_MAX) bind_error(L, "the text is too long: the limit is 2^31 - 1 bytes");
  if (option_push(L, OPTIONS, "align"))
    lettering.align = bind_check_choice(L, lua_gettop(L), "align", (const char *[]){"left", "center", "right", NULL});
  if (drawing_color(L, OPTIONS, lettering.color)) bind_error(L, "color must be one colour here, such as {1, 0.5, 0}");
  TextExtent extent = typeset_measure(lettering.text, lettering.length, lettering.size);
  Where where;
  lettering.count = drawing_count_option(L, OPTIONS, extent.characters, "characters", &where);
  if (read_place(L, &lettering)) {
    // Nothing is nearer than text with no camera, so the test would only cost time.
    lettering.paint.tests_depth &= lettering.depth > -1 || lettering.paint.blend == PAINT_DEPTH;
    CanvasBox *box = lua_touserdata(L, CANVAS);
    bind_ensure(L, lettering_draw(bind_check_canvas(L, CANVAS), &box->sheet, &lettering));
  }
  lua_pushinteger(L, extent.width);
  lua_pushinteger(L, extent.height);
  return 2;
}

void bind_open_lettering(lua_State *L) {
  class_extend(L, &canvas_class, NULL, (const luaL_Reg[]){{"text", draw_text}, {NULL, NULL}});
}
