// A window's fields and its input.
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/suggest.h"
#include "bind/openers.h"
#include "bind/window_box.h"
#include "bind/window_files.h"
#include "bind/window_frames.h"
#include "bind/window_panel.h"
#include "frames/orbit.h"
#include "values/list.h"
#include "values/loader.h"
#include "values/matrix.h"

// In the order of the user values.
static const char *const field_names[] = {"onKey", "onKeyUp", "onClick", "onScroll", "title", "fullscreen", NULL};

static WindowState current_state(const WindowBox *self) {
  return self->screen.window ? window_state(self->screen.window) : (WindowState){.mouse_x = 0.5, .mouse_y = 0.5};
}

static void open_screen(lua_State *L, Screen *screen, int heir_of, const char *title) {
  WindowBox *old = class_test(L, heir_of, &window_class);
  if (old && old->screen.window && old->screen.width == screen->width && old->screen.height == screen->height &&
      old->screen.resizable == screen->resizable) {
    *screen = old->screen;
    old->screen = (Screen){0};
    window_set_title(screen->window, title);
  }
  if (old) window_shut(L, heir_of);
  if (!screen->window)
    screen->window = window_open(&(WindowDesc){
        .width = screen->width, .height = screen->height, .title = title, .resizable = screen->resizable});
  bind_ensure(L, screen->window);
}

// native.newWindow(options, {shown=, still=, title=, replaces=})
static int native_new_window(lua_State *L) {
  enum { OPTIONS = 1, HOW, SELF, TITLE, REPLACES };
  options_check(L, OPTIONS,
                (const char *[]){"width", "height", "samples", "title", "resizable", "hidpi", "fullscreen", NULL});
  lua_settop(L, HOW);
  WindowBox *self = class_new(L, &window_class, sizeof(WindowBox), WINDOW_VALUES);
  if (!option_push(L, OPTIONS, "title")) lua_getfield(L, HOW, "title");
  const char *title = bind_check_string(L, TITLE, "title");
  lua_getfield(L, HOW, "replaces");
  lua_pushvalue(L, TITLE);
  lua_setiuservalue(L, SELF, WINDOW_TITLE);
  self->still = option_boolean(L, HOW, "still", false);
  self->hidpi = option_boolean(L, OPTIONS, "hidpi", false);
  bool resizable = option_boolean(L, OPTIONS, "resizable", true);
  bool fullscreen = option_boolean(L, OPTIONS, "fullscreen", false);
  lua_pushboolean(L, fullscreen);
  lua_setiuservalue(L, SELF, WINDOW_FULLSCREEN);
  bind_create_canvas(L, &self->box, OPTIONS);
  self->rate = frame_rate_start();
  self->screen = (Screen){.width = self->box.canvas->width, .height = self->box.canvas->height, .resizable = resizable};
  if (option_boolean(L, HOW, "shown", false)) {
    open_screen(L, &self->screen, REPLACES, title);
    bind_ensure(L, window_set_fullscreen(self->screen.window, fullscreen));
    window_enlist(L, SELF);
  }
  lua_settop(L, SELF);
  return 1;
}

static int native_is_window(lua_State *L) {
  lua_pushboolean(L, class_test(L, 1, &window_class) != NULL);
  return 1;
}

static int native_canvas_methods(lua_State *L) {
  class_push_methods(L, &canvas_class);
  return 1;
}

static int native_has_display(lua_State *L) {
  lua_pushboolean(L, window_display_named());
  return 1;
}

static bool is_held(const WindowBox *self, const WindowState *state, int key) {
  return state->down[key] || self->tapped[key];
}

static int mouse(lua_State *L) {
  const WindowBox *self = class_check(L, 1, &window_class);
  WindowState state = current_state(self);
  lua_pushnumber(L, state.mouse_x);
  lua_pushnumber(L, state.mouse_y);
  lua_pushboolean(L, is_held(self, &state, KEY_MOUSE_LEFT));
  lua_pushboolean(L, is_held(self, &state, KEY_MOUSE_RIGHT));
  return 4;
}

static int is_down(lua_State *L) {
  const WindowBox *self = class_check(L, 1, &window_class);
  const char *given = bind_check_string(L, 2, "a key's name");
  char name[32] = "";
  for (size_t i = 0; i < sizeof name - 1 && given[i]; i++) name[i] = (char)tolower((unsigned char)given[i]);
  int key = name_find("key", strcmp(name, " ") == 0 ? "space" : name, key_names());
  bind_ensure(L, key >= 0);
  WindowState state = current_state(self);
  lua_pushboolean(L, is_held(self, &state, key));
  return 1;
}

static double option_number(lua_State *L, const char *name, double fallback) {
  return option_push(L, 2, name) ? bind_check_finite(L, -1, name) : fallback;
}

static int orbit(lua_State *L) {
  WindowBox *self = class_check(L, 1, &window_class);
  const Canvas *canvas = bind_check_canvas(L, 1);
  options_check(L, 2, (const char *[]){"distance", "target", "yaw", "pitch", "fov", "near", "far", NULL});
  lua_settop(L, 2);
  Orbit view = {.distance = option_number(L, "distance", 3)};
  if (view.distance <= 0) bind_error(L, "distance must be above 0, got %g", view.distance);
  if (option_push(L, 2, "target")) scalars_check(L, lua_gettop(L), TYPE_DOUBLE, 3, view.target, "target");
  view.yaw = option_number(L, "yaw", 0);
  view.pitch = option_number(L, "pitch", 0);
  view.fov = option_number(L, "fov", M_PI / 4);
  view.near = option_number(L, "near", NAN);
  view.far = option_number(L, "far", NAN);
  view.aspect = (double)canvas->width / canvas->height;
  WindowState state = current_state(self);
  Mat4 camera;
  bind_ensure(L, orbit_camera(&view, &state, &self->screen.spent_drag, &camera));
  mat4_push(L, camera);
  return 1;
}

static int is_open(lua_State *L) {
  const WindowBox *self = class_check(L, 1, &window_class);
  lua_pushboolean(L, !self->closed && !current_state(self).wants_close);
  return 1;
}

static int close_window(lua_State *L) {
  class_check(L, 1, &window_class);
  window_shut(L, 1);
  return 0;
}

static int collect(lua_State *L) {
  bind_release_canvas(class_check(L, 1, &window_class));
  return close_window(L);
}

static int get_field(lua_State *L) {
  const WindowBox *self = class_check(L, 1, &window_class);
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return 1;
  for (int i = 0; field_names[i] && lua_type(L, 2) == LUA_TSTRING; i++) {
    if (strcmp(lua_tostring(L, 2), field_names[i]) != 0) continue;
    lua_getiuservalue(L, 1, i + 1);
    return 1;
  }
  if (lua_type(L, 2) != LUA_TSTRING || strcmp(lua_tostring(L, 2), "fps") != 0) return bind_canvas_field(L);
  lua_pushnumber(L, self->rate.per_second);
  return 1;
}

static int set_field(lua_State *L) {
  const WindowBox *self = class_check(L, 1, &window_class);
  int field = bind_check_choice(L, 2, "window field", field_names) + 1;
  lua_settop(L, 3);
  if (field == WINDOW_TITLE) {
    const char *title = bind_check_string(L, 3, "title");
    if (self->screen.window) window_set_title(self->screen.window, title);
  } else if (field == WINDOW_FULLSCREEN) {
    if (!lua_isboolean(L, 3)) bind_error(L, "fullscreen must be true or false, got %s", bind_type_name(L, 3));
    bind_ensure(L, !self->screen.window || window_set_fullscreen(self->screen.window, lua_toboolean(L, 3)));
  } else if (!lua_isfunction(L, 3) && !lua_isnil(L, 3)) {
    bind_error(L, "%s must be a function or nil, got %s", field_names[field - 1], bind_type_name(L, 3));
  }
  lua_setiuservalue(L, 1, field);
  return 0;
}

static int describe(lua_State *L) {
  const WindowBox *self = class_check(L, 1, &window_class);
  const Canvas *canvas = bind_check_canvas(L, 1);
  const char *note = self->closed ? " (closed)" : self->screen.window ? "" : " (offscreen)";
  lua_pushfstring(L, "window %dx%d%s", canvas->width, canvas->height, note);
  return 1;
}

void bind_open_window(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__index", get_field},    {"__newindex", set_field}, {"__tostring", describe},
                                         {"__close", close_window}, {"__gc", collect},         {NULL, NULL}};
  static const luaL_Reg methods[] = {{"mouse", mouse},    {"isDown", is_down},     {"orbit", orbit},
                                     {"isOpen", is_open}, {"close", close_window}, {NULL, NULL}};
  static const luaL_Reg native[] = {{"newWindow", native_new_window},
                                    {"isWindow", native_is_window},
                                    {"canvasMethods", native_canvas_methods},
                                    {"hasDisplay", native_has_display},
                                    {NULL, NULL}};
  class_define(L, &window_class, metamethods, methods);
  class_push_methods(L, &window_class);
  loader_set_lazy(L, "run", "gpuhost.windows");
  lua_pop(L, 1);
  loader_set_lazy(L, "window", "gpuhost.windows");
  loader_set_lazy(L, "show", "gpuhost.show");
  loader_require(L, "gpuhost.native");
  luaL_setfuncs(L, native, 0);
  bind_open_window_frames(L);
  bind_open_window_files(L);
  bind_open_window_panel(L);
  lua_pop(L, 1);
}
