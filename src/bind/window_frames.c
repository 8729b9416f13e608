#include "bind/window_frames.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "bind/window_panel.h"
#include "io/video.h"
#include "platform/wake.h"

static const char list_key;
static int dismissals; // windows that the user has closed

static bool is_running(const WindowBox *self) { return self->schedule.state != SCHEDULE_STOPPED; }

// Pushes the window at a position in the list, from 1; past the end, pushes nothing and returns NULL.
static WindowBox *push_listed(lua_State *L, int position) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &list_key);
  lua_rawgeti(L, -1, position);
  lua_remove(L, -2);
  WindowBox *self = lua_touserdata(L, -1);
  if (!self) lua_pop(L, 1);
  return self;
}

#define FOR_EACH_LISTED(self) for (int position = 1; ((self) = push_listed(L, position)); position++, lua_pop(L, 1))

static void delist(lua_State *L, const WindowBox *self) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &list_key);
  int list = lua_gettop(L), count = (int)lua_rawlen(L, list), kept = 0;
  for (int i = 1; i <= count; i++) {
    lua_rawgeti(L, list, i);
    if (lua_touserdata(L, -1) != self) lua_rawseti(L, list, ++kept);
  }
  if (kept < count) {
    lua_pushnil(L);
    lua_rawseti(L, list, count);
  }
  lua_settop(L, list - 1);
}

void window_enlist(lua_State *L, int index) {
  delist(L, lua_touserdata(L, index));
  lua_rawgetp(L, LUA_REGISTRYINDEX, &list_key);
  lua_pushvalue(L, index);
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  lua_pop(L, 1);
}

static void delist_if_idle(lua_State *L, const WindowBox *self) {
  if (!self->screen.window && !is_running(self) && !self->film) delist(L, self);
}

bool window_end_film(lua_State *L, int index) {
  WindowBox *self = lua_touserdata(L, index);
  Video *film = self->film;
  self->film = NULL;
  delist_if_idle(L, self);
  return video_close(film);
}

static void end_run(lua_State *L, int index) {
  WindowBox *self = lua_touserdata(L, index);
  self->schedule.state = SCHEDULE_STOPPED;
  memset(self->tapped, 0, sizeof self->tapped);
  for (int value = WINDOW_FRAME; value <= WINDOW_OBSERVER; value++) {
    lua_pushnil(L);
    lua_setiuservalue(L, index, value);
  }
  if (self->screen.window) window_set_frame_rate(self->screen.window, 0);
  delist_if_idle(L, self);
}

void window_shut(lua_State *L, int index) {
  WindowBox *self = lua_touserdata(L, index);
  screen_close(&self->screen);
  self->closed = true;
  end_run(L, index);
  bind_ensure(L, window_end_film(L, index));
}

static void present(lua_State *L, int index) {
  WindowBox *self = lua_touserdata(L, index);
  window_panel_show(L, index, true);
  bind_ensure(L, screen_present(&self->screen, self->box.canvas));
}

// Presents the canvas as one of a series: of a run, or of a loop of the script's own.
static void end_frame(lua_State *L, int index) {
  WindowBox *self = lua_touserdata(L, index);
  window_panel_end_frame(L, index);
  present(L, index);
  frame_rate_count(&self->rate, &self->screen);
  if (!self->film || video_add(self->film, self->box.canvas)) return;
  // Otherwise every later frame would fail too.
  lua_pushstring(L, error_message());
  window_end_film(L, index);
  bind_error(L, "%s", lua_tostring(L, -1));
}

static bool push_handler(lua_State *L, int index, int handler) {
  if (lua_getiuservalue(L, index, handler) != LUA_TNIL) return true;
  lua_pop(L, 1);
  return false;
}

static void take_key(lua_State *L, int index, const WindowEvent *event) {
  WindowBox *self = lua_touserdata(L, index);
  self->tapped[event->key] |= event->down && is_running(self);
  if (event->key >= KEY_FIRST_ON_KEYBOARD) {
    if (!push_handler(L, index, event->down ? WINDOW_ON_KEY : WINDOW_ON_KEY_UP)) return;
    lua_pushstring(L, key_names()[event->key]);
    lua_pushboolean(L, event->down);
    lua_call(L, 2, 0);
  } else if (event->down && push_handler(L, index, WINDOW_ON_CLICK)) {
    lua_pushnumber(L, event->x);
    lua_pushnumber(L, event->y);
    lua_pushstring(L, key_names()[event->key] + strlen("mouse"));
    lua_call(L, 3, 0);
  }
}

// Calls the handlers, works the panel, and closes the window if the user asked for that.
static void take_events(lua_State *L, int index) {
  WindowBox *self = lua_touserdata(L, index);
  WindowEvent event;
  while (self->screen.window && window_next_event(self->screen.window, &event)) {
    if (event.kind == EVENT_KEY) {
      take_key(L, index, &event);
    } else if (event.kind != EVENT_SCROLL) {
      window_panel_take(L, index, &event);
    } else if (push_handler(L, index, WINDOW_ON_SCROLL)) {
      lua_pushnumber(L, event.y);
      lua_pushnumber(L, event.x);
      lua_call(L, 2, 0);
    }
  }
  if (self->schedule.state != SCHEDULE_BETWEEN_FRAMES) window_panel_show(L, index, false);
  if (!self->screen.window || !window_state(self->screen.window).wants_close) return;
  dismissals++;
  window_shut(L, index);
}

static void run_frame(lua_State *L, int index) {
  WindowBox *self = lua_touserdata(L, index), *other;
  Schedule *schedule = &self->schedule;
  schedule->is_filmed = self->film != NULL;
  bind_ensure(L, schedule_begin_frame(schedule, &self->screen, self->box.canvas, self->hidpi));
  int observer = lua_getiuservalue(L, index, WINDOW_OBSERVER); // now, in case the frame closes the window
  lua_getiuservalue(L, index, WINDOW_FRAME);
  lua_pushnumber(L, schedule->step);
  lua_pushnumber(L, schedule->time);
  lua_call(L, 2, 1);
  bool is_last = lua_isboolean(L, -1) && !lua_toboolean(L, -1);
  lua_pop(L, 1);
  memset(self->tapped, 0, sizeof self->tapped);
  end_frame(L, index);
  // The function may have drawn on windows that have no loop of their own.
  FOR_EACH_LISTED(other) {
    if (!other->still && !is_running(other)) end_frame(L, lua_gettop(L));
  }
  lua_pushinteger(L, ++schedule->frames);
  if (observer == LUA_TNIL) {
    lua_pop(L, 2);
  } else {
    lua_call(L, 1, 0);
  }
  if (schedule->state != SCHEDULE_IN_FRAME) return; // closed, or given another function
  schedule->state = SCHEDULE_BETWEEN_FRAMES;
  if (is_last || schedule->frames == schedule->desc.limit) end_run(L, index);
}

// Gives each window its events and, if one is due, a frame. Returns whether a run ended or a window closed.
static bool serve_windows(lua_State *L) {
  bool ended = false;
  WindowBox *self;
  FOR_EACH_LISTED(self) {
    bool was_running = is_running(self);
    take_events(L, lua_gettop(L));
    if (schedule_seconds_to_frame(&self->schedule) <= 0) run_frame(L, lua_gettop(L));
    ended |= self->closed || (was_running && !is_running(self));
  }
  return ended;
}

static double seconds_to_next_frame(lua_State *L) {
  double pause = INFINITY;
  WindowBox *self;
  FOR_EACH_LISTED(self) pause = fmin(pause, schedule_seconds_to_frame(&self->schedule));
  double due_at = clock_seconds() + pause;
  FOR_EACH_LISTED(self) {
    if (due_at > clock_seconds() || !is_running(self)) bind_ensure(L, screen_deliver(&self->screen));
  }
  return due_at - clock_seconds();
}

// native.pump(wantsInput, watchFile): serves the windows until something happens that the caller may care about.
// Returns "input", "watch", or nil for anything else: a signal, a key, the end of a run.
static int native_pump(lua_State *L) {
  int input = lua_toboolean(L, 1) ? STDIN_FILENO : -1, watch = (int)luaL_optinteger(L, 2, -1);
  for (;;) {
    bool ended = serve_windows(L);
    double pause = seconds_to_next_frame(L);
    if (ended) return 0;
    Wake wake = wake_wait(watch, input, pause);
    if (wake == WAKE_TIMEOUT) continue;
    lua_pushstring(L, wake == WAKE_FIRST ? "watch" : wake == WAKE_SECOND ? "input" : NULL);
    return 1;
  }
}

// native.startRun(window, {frame=, observer=, limit=, fixedStep=, paced=})
static int native_start_run(lua_State *L) {
  WindowBox *self = class_check(L, 1, &window_class);
  if (self->closed) return 0;
  self->schedule = schedule_start((ScheduleDesc){.limit = option_count(L, 2, "limit", -1),
                                                 .frames_per_second = VIDEO_FRAMES_PER_SECOND,
                                                 .fixed_step = option_boolean(L, 2, "fixedStep", false),
                                                 .paced = option_boolean(L, 2, "paced", false)});
  self->rate = frame_rate_start();
  lua_getfield(L, 2, "frame");
  lua_setiuservalue(L, 1, WINDOW_FRAME);
  lua_getfield(L, 2, "observer");
  lua_setiuservalue(L, 1, WINDOW_OBSERVER);
  window_enlist(L, 1);
  if (self->schedule.desc.limit == 0) end_run(L, 1);
  return 0;
}

static int native_end_run(lua_State *L) {
  class_check(L, 1, &window_class);
  end_run(L, 1);
  return 0;
}

// native.resumeRun(window): goes on after a frame that raised an error.
static int native_resume_run(lua_State *L) {
  WindowBox *self = class_check(L, 1, &window_class);
  if (self->schedule.state == SCHEDULE_IN_FRAME) self->schedule.state = SCHEDULE_BETWEEN_FRAMES;
  return 0;
}

// native.runState(window): "between", "inside" (a frame, or held by its error) or nil; then the frames drawn.
static int native_run_state(lua_State *L) {
  const WindowBox *self = class_check(L, 1, &window_class);
  lua_pushstring(L, (const char *[]){NULL, "between", "inside"}[self->schedule.state]);
  lua_pushinteger(L, self->schedule.frames);
  return 2;
}

// native.windows(): those that are on the display, running or recording; then how many the user has closed so far.
static int native_windows(lua_State *L) {
  lua_newtable(L);
  for (int i = 1; push_listed(L, i); i++) lua_rawseti(L, -2, i);
  lua_pushinteger(L, dismissals);
  return 2;
}

static int deliver_now(lua_State *L) {
  WindowBox *self = lua_touserdata(L, 1);
  bind_ensure(L, screen_deliver(&self->screen));
  take_events(L, 1);
  return 0;
}

// native.refresh(window): as window:present(), but it counts as no frame.
static int native_refresh(lua_State *L) {
  class_check(L, 1, &window_class);
  present(L, 1);
  return deliver_now(L);
}

// window:present(). In a run, the frames are the run's to count.
static int present_now(lua_State *L) {
  (is_running(class_check(L, 1, &window_class)) ? present : end_frame)(L, 1);
  return deliver_now(L);
}

void bind_open_window_frames(lua_State *L) {
  static const luaL_Reg native[] = {{"pump", native_pump},          {"startRun", native_start_run},
                                    {"endRun", native_end_run},     {"resumeRun", native_resume_run},
                                    {"runState", native_run_state}, {"windows", native_windows},
                                    {"refresh", native_refresh},    {NULL, NULL}};
  luaL_setfuncs(L, native, 0);
  class_extend(L, &window_class, NULL, (const luaL_Reg[]){{"present", present_now}, {NULL, NULL}});
  lua_newtable(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &list_key);
}
