#include "bind/window_panel.h"

#include <math.h>
#include <string.h>

// The panel's user value holds a tie for each control's id: a list of these.
enum { TIE_TABLE = 1, TIE_FIELD, TIE_HANDLER };
// A button has no table, and its label for a field.
enum { SELF = 1, TABLE, FIELD };

static void push_ties(lua_State *L, int index) {
  WindowBox *self = lua_touserdata(L, index);
  if (!self->panel) {
    Panel *panel = memset(lua_newuserdatauv(L, sizeof(Panel), 1), 0, sizeof(Panel));
    lua_newtable(L);
    lua_setiuservalue(L, -2, 1);
    lua_setiuservalue(L, index, WINDOW_PANEL);
    self->panel = panel;
  }
  lua_getiuservalue(L, index, WINDOW_PANEL);
  lua_getiuservalue(L, -1, 1);
  lua_remove(L, -2);
}

// Pushes the handler, the table and the field.
static void push_tie(lua_State *L, int ties, int64_t id) {
  lua_rawgeti(L, ties, id);
  lua_rawgeti(L, -1, TIE_HANDLER);
  lua_rawgeti(L, -2, TIE_TABLE);
  lua_rawgeti(L, -3, TIE_FIELD);
  lua_remove(L, -4);
}

static void push_value(lua_State *L, const ControlDesc *desc, double value) {
  if (desc->kind == CONTROL_CHECKBOX) {
    lua_pushboolean(L, value == 1);
  } else if (desc->is_whole) {
    lua_pushinteger(L, (lua_Integer)value);
  } else {
    lua_pushnumber(L, value);
  }
}

// Reads a control's field. A kernel is compiled for the types of what it captures, so the field is given now the type
// that the control will give it: 1 becomes 1.0, and nil false.
static void read_field(lua_State *L, Panel *panel, int ties, int64_t id) {
  const ControlDesc desc = panel_find(panel, id)->desc;
  if (desc.kind == CONTROL_BUTTON) return;
  int top = lua_gettop(L), table = top + 2;
  push_tie(L, ties, id);
  lua_pushvalue(L, -1);
  int type = lua_gettable(L, table);
  bool is_slider = desc.kind == CONTROL_SLIDER;
  double value = !is_slider ? lua_toboolean(L, -1) : type == LUA_TNUMBER ? lua_tonumber(L, -1) : NAN;
  bool is_retyped = !is_slider      ? type == LUA_TNIL
                    : desc.is_whole ? !lua_isinteger(L, -1) && fabs(value) <= 0x1p53 && value == floor(value)
                                    : lua_isinteger(L, -1) && fabs(value) <= 0x1p53;
  if (is_retyped) {
    lua_pop(L, 1);
    push_value(L, &desc, value);
    lua_settable(L, table);
  }
  Control *control = panel_find(panel, id); // a metamethod may have moved it
  if (control) panel_set_value(panel, control, value);
  lua_settop(L, top);
}

// Lets go of the tables of controls that have gone.
static void drop_loose_ties(lua_State *L, Panel *panel, int ties) {
  for (lua_pushnil(L); lua_next(L, ties); lua_pop(L, 1)) {
    if (panel_find(panel, lua_tointeger(L, -2))) continue;
    lua_pushnil(L);
    lua_rawseti(L, ties, lua_tointeger(L, -3));
  }
}

void window_panel_end_frame(lua_State *L, int index) {
  Panel *panel = ((WindowBox *)lua_touserdata(L, index))->panel;
  if (!panel || !panel_end_frame(panel)) return;
  push_ties(L, index);
  drop_loose_ties(L, panel, lua_gettop(L));
  lua_pop(L, 1);
}

void window_panel_show(lua_State *L, int index, bool frame_follows) {
  WindowBox *self = lua_touserdata(L, index);
  Panel *panel = self->panel;
  if (panel && self->screen.window) {
    push_ties(L, index);
    for (int i = 0; i < panel->count; i++) read_field(L, panel, lua_gettop(L), panel->controls[i].id);
    lua_pop(L, 1);
  }
  bind_ensure(L, !self->screen.window || panel_show(panel, &self->screen, frame_follows));
}

void window_panel_take(lua_State *L, int index, const WindowEvent *event) {
  WindowBox *self = lua_touserdata(L, index);
  const Control *used = self->panel ? panel_take(self->panel, &self->screen, event) : NULL;
  if (!used) return;
  const Control control = *used;
  int top = lua_gettop(L), handler = top + 2;
  bool has_value = control.desc.kind != CONTROL_BUTTON;
  push_ties(L, index);
  push_tie(L, top + 1, control.id);
  if (has_value) {
    push_value(L, &control.desc, control.value);
    lua_settable(L, handler + 1);
  }
  lua_settop(L, handler);
  if (has_value) push_value(L, &control.desc, control.value);
  if (!lua_isnil(L, handler)) lua_call(L, has_value, 0);
  lua_settop(L, top);
}

static int64_t find_id(lua_State *L, const Panel *panel, int ties, ControlKind kind) {
  for (const Control *control = panel->controls; control < panel->controls + panel->count; control++) {
    if (control->desc.kind != kind) continue;
    push_tie(L, ties, control->id);
    bool is_same = lua_rawequal(L, -2, TABLE) && lua_rawequal(L, -1, FIELD);
    lua_pop(L, 3);
    if (is_same) return control->id;
  }
  return PANEL_NOTHING;
}

// Adds or renews the control, and returns to Lua whether it has been used. Its handler, or nil, is on top of the stack.
static int ask(lua_State *L, const ControlDesc *desc) {
  const WindowBox *self = lua_touserdata(L, SELF);
  int handler = lua_gettop(L), ties = handler + 1;
  push_ties(L, SELF);
  lua_createtable(L, TIE_HANDLER, 0);
  int64_t id = find_id(L, self->panel, ties, desc->kind);
  if (id == PANEL_NOTHING) { // before the control, which must never lack one
    for (int part = TIE_TABLE; part <= TIE_FIELD; part++) {
      lua_pushvalue(L, TABLE + part - TIE_TABLE);
      lua_rawseti(L, -2, part);
    }
    lua_rawseti(L, ties, self->panel->last_id + 1);
  }
  static const Asker askers[] = {[SCHEDULE_STOPPED] = ASKED_WITHOUT_RUN,
                                 [SCHEDULE_BETWEEN_FRAMES] = ASKED_BESIDE_RUN,
                                 [SCHEDULE_IN_FRAME] = ASKED_BY_FRAME};
  Control *control = panel_ask(self->panel, id, desc, askers[self->schedule.state]);
  bind_ensure(L, control);
  bool was_used = control->was_used;
  control->was_used = false;
  id = control->id;
  if (!lua_isnil(L, handler)) {
    lua_rawgeti(L, ties, id);
    lua_pushvalue(L, handler);
    lua_rawseti(L, -2, TIE_HANDLER);
  }
  if (self->screen.window) read_field(L, self->panel, ties, id);
  lua_pushboolean(L, was_used);
  return 1;
}

// A label that is cut inside a character is too long for the panel to show its end.
static void set_label(ControlDesc *desc, const char *label) { snprintf(desc->label, sizeof desc->label, "%s", label); }

// Checks the table and the field, names the control after the field, and pushes the field's value.
static ControlDesc check_field(lua_State *L, ControlKind kind, const char *usage) {
  class_check(L, SELF, &window_class);
  if (!lua_istable(L, TABLE))
    bind_error(L, "a control edits a field of a table, as in %s; got %s", usage, bind_type_name(L, TABLE));
  ControlDesc desc = {kind};
  if (lua_isinteger(L, FIELD)) {
    snprintf(desc.label, sizeof desc.label, "[%lld]", lua_tointeger(L, FIELD));
  } else {
    set_label(&desc, bind_check_string(L, FIELD, "the field's name"));
  }
  lua_pushvalue(L, FIELD);
  lua_gettable(L, TABLE);
  return desc;
}

static void check_handler(lua_State *L, int index, const char *what) {
  if (!lua_isnil(L, index) && !lua_isfunction(L, index))
    bind_error(L, "%s must be a function, got %s", what, bind_type_name(L, index));
}

static int ask_with_options(lua_State *L, ControlDesc *desc, int options) {
  if (option_push(L, options, "label")) set_label(desc, bind_check_string(L, lua_gettop(L), "label"));
  if (!option_push(L, options, "onChange")) lua_pushnil(L);
  check_handler(L, lua_gettop(L), "onChange");
  return ask(L, desc);
}

static int slider(lua_State *L) {
  enum { LOW = FIELD + 1, HIGH, OPTIONS, VALUE };
  lua_settop(L, OPTIONS);
  ControlDesc desc = check_field(L, CONTROL_SLIDER, "window:slider(settings, \"speed\", 0, 1)");
  if (lua_type(L, VALUE) != LUA_TNUMBER)
    bind_error(L, "the slider's field '%s' must hold a number, got %s", desc.label, bind_type_name(L, VALUE));
  desc.low = bind_check_finite(L, LOW, "low");
  desc.high = bind_check_finite(L, HIGH, "high");
  if (desc.low > desc.high) bind_error(L, "low must be at most high, got %g and %g", desc.low, desc.high);
  if (isinf(desc.high - desc.low)) bind_error(L, "the range from %g to %g is too wide", desc.low, desc.high);
  options_check(L, OPTIONS, (const char *[]){"label", "step", "onChange", NULL});
  if (option_push(L, OPTIONS, "step")) {
    desc.step = bind_check_finite(L, lua_gettop(L), "step");
    if (desc.step <= 0) bind_error(L, "step must be above 0, got %g", desc.step);
    desc.is_whole = lua_isinteger(L, -1) && desc.low == floor(desc.low);
  } else { // nobody means 0 to 1, or 0 to 2, as whole numbers
    desc.is_whole =
        lua_isinteger(L, VALUE) && lua_isinteger(L, LOW) && lua_isinteger(L, HIGH) && (desc.low < -2 || desc.high > 2);
  }
  desc.is_whole &= fmax(-desc.low, desc.high) <= 0x1p53;
  return ask_with_options(L, &desc, OPTIONS);
}

static int checkbox(lua_State *L) {
  enum { OPTIONS = FIELD + 1, VALUE };
  lua_settop(L, OPTIONS);
  ControlDesc desc = check_field(L, CONTROL_CHECKBOX, "window:checkbox(settings, \"paused\")");
  if (!lua_isboolean(L, VALUE) && !lua_isnil(L, VALUE))
    bind_error(L, "the checkbox's field '%s' must be true or false, got %s", desc.label, bind_type_name(L, VALUE));
  options_check(L, OPTIONS, (const char *[]){"label", "onChange", NULL});
  return ask_with_options(L, &desc, OPTIONS);
}

static int button(lua_State *L) {
  class_check(L, SELF, &window_class);
  lua_settop(L, 3);
  ControlDesc desc = {CONTROL_BUTTON};
  set_label(&desc, bind_check_string(L, 2, "the button's label"));
  check_handler(L, 3, "what a button calls");
  lua_pushnil(L);
  lua_insert(L, TABLE);
  return ask(L, &desc);
}

// native.dropPanel(window): takes away every control.
static int native_drop_panel(lua_State *L) {
  const WindowBox *self = class_check(L, SELF, &window_class);
  if (!self->panel) return 0;
  self->panel->count = 0;
  push_ties(L, SELF);
  drop_loose_ties(L, self->panel, lua_gettop(L));
  return 0;
}

void bind_open_window_panel(lua_State *L) {
  luaL_setfuncs(L, (const luaL_Reg[]){{"dropPanel", native_drop_panel}, {NULL, NULL}}, 0);
  class_extend(L, &window_class, NULL,
               (const luaL_Reg[]){{"slider", slider}, {"checkbox", checkbox}, {"button", button}, {NULL, NULL}});
}
