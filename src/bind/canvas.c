#include "bind/canvas.h"

#include <string.h>

#include "bind/openers.h"
#include "values/buffer.h"
#include "values/list.h"

const Class canvas_class = {"canvas"}, window_class = {"window"};

enum { DEFAULT_EXTENT = 512 };

Canvas *bind_test_canvas(lua_State *L, int index) {
  const CanvasBox *box = class_test(L, index, &canvas_class);
  if (!box) box = class_test(L, index, &window_class);
  if (box && !box->canvas) bind_error(L, "the canvas was released");
  return box ? box->canvas : NULL;
}

Canvas *bind_check_canvas(lua_State *L, int index) {
  Canvas *canvas = bind_test_canvas(L, index);
  return canvas ? canvas : class_check(L, index, &canvas_class);
}

void bind_create_canvas(lua_State *L, CanvasBox *box, int options) {
  int64_t width = option_count(L, options, "width", DEFAULT_EXTENT),
          height = option_count(L, options, "height", DEFAULT_EXTENT);
  box->canvas = canvas_create(width, height, option_count(L, options, "samples", 1));
  bind_ensure(L, box->canvas);
  // The collector cannot see the colour and depth images.
  lua_gc(L, LUA_GCSTEP, (int)(width * height * box->canvas->samples * 8 / 1024));
}

void bind_release_canvas(CanvasBox *box) {
  canvas_release(box->canvas);
  buffer_release(box->sheet.coverage);
  *box = (CanvasBox){box->class};
}

static int new_canvas(lua_State *L) {
  options_check(L, 1, (const char *[]){"width", "height", "samples", NULL});
  lua_settop(L, 1);
  bind_create_canvas(L, class_new(L, &canvas_class, sizeof(CanvasBox), 0), 1);
  return 1;
}

static int clear(lua_State *L) {
  Canvas *canvas = bind_check_canvas(L, 1);
  float color[4] = {0, 0, 0, 1};
  if (list_test(L, 2)) {
    scalars_check(L, 2, TYPE_FLOAT, luaL_len(L, 2) == 3 ? 3 : 4, color, "the colour");
  } else {
    for (int i = 0; i < 4; i++) color[i] = (float)luaL_optnumber(L, i + 2, color[i]);
  }
  canvas_clear(canvas, color);
  return 0;
}

static int read_picture(lua_State *L) {
  Canvas *canvas = bind_check_canvas(L, 1);
  bind_ensure(L, canvas_read(canvas, bind_push_new_buffer(L, TYPE_FLOAT4, shape_grid(canvas->height, canvas->width))));
  return 1;
}

int bind_canvas_field(lua_State *L) {
  const Canvas *canvas = bind_check_canvas(L, 1);
  const char *name = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
  if (strcmp(name, "width") == 0 || strcmp(name, "height") == 0) {
    lua_pushinteger(L, *name == 'w' ? canvas->width : canvas->height);
    return 1;
  }
  if (strcmp(name, "samples") == 0) {
    lua_pushinteger(L, canvas->samples);
    return 1;
  }
  class_push_methods(L, &canvas_class);
  lua_getfield(L, -1, name);
  return 1;
}

static int describe(lua_State *L) {
  const Canvas *canvas = bind_check_canvas(L, 1);
  lua_pushfstring(L, "canvas %dx%d", canvas->width, canvas->height);
  return 1;
}

static int collect(lua_State *L) {
  bind_release_canvas(class_check(L, 1, &canvas_class));
  return 0;
}

void bind_open_canvas(lua_State *L) {
  static const luaL_Reg metamethods[] = {
      {"__index", bind_canvas_field}, {"__tostring", describe}, {"__gc", collect}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"clear", clear}, {"read", read_picture}, {NULL, NULL}};
  class_define(L, &canvas_class, metamethods, methods);
  lua_pushcfunction(L, new_canvas);
  lua_setfield(L, -2, "canvas");
}
