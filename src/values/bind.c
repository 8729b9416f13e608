#include "values/bind.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"

static bool is_embedded(const char *chunk_name) {
  static const char prefix[] = "=lua/gpuhost/";
  return strncmp(chunk_name, prefix, sizeof prefix - 1) == 0;
}

bool bind_user_frame(lua_State *L, lua_Debug *frame) {
  for (int level = 0; lua_getstack(L, level, frame); level++) {
    lua_getinfo(L, "Sl", frame);
    if (frame->currentline > 0 && !is_embedded(frame->source)) return true;
  }
  return false;
}

Where bind_where(lua_State *L) {
  Where where = {"?"};
  lua_Debug frame;
  if (bind_user_frame(L, &frame)) snprintf(where.text, sizeof where.text, "%s:%d", frame.short_src, frame.currentline);
  return where;
}

static bool starts_with_position(const char *message) {
  const char *colon = memchr(message, ':', strnlen(message, LUA_IDSIZE + 1));
  return colon && isdigit((unsigned char)colon[1]) && colon[1 + strspn(colon + 1, "0123456789")] == ':';
}

void bind_reserve(lua_State *L, int slots) {
  if (!lua_checkstack(L, slots)) luaL_error(L, "stack overflow, or not enough memory for the stack to grow");
}

_Noreturn void bind_raise(lua_State *L) {
  Where where = bind_where(L);
  if (!starts_with_position(error_message()) && where.text[1]) error_set("%s: %s", where.text, error_message());
  bind_reserve(L, 1);
  lua_pushstring(L, error_message());
  lua_error(L);
  abort();
}

void class_define(lua_State *L, const Class *class, const luaL_Reg *metamethods, const luaL_Reg *methods) {
  lua_newtable(L);
  lua_pushstring(L, class->name);
  lua_setfield(L, -2, "__name");
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "methods");
  lua_setfield(L, -2, "__index");
  lua_rawsetp(L, LUA_REGISTRYINDEX, class);
  class_extend(L, class, metamethods, methods);
}

void class_extend(lua_State *L, const Class *class, const luaL_Reg *metamethods, const luaL_Reg *methods) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, class);
  lua_getfield(L, -1, "methods");
  if (methods) luaL_setfuncs(L, methods, 0);
  luaL_setfuncs(L, metamethods ? metamethods : (const luaL_Reg[]){{NULL, NULL}}, 1);
  lua_pop(L, 1);
}

void class_push_methods(lua_State *L, const Class *class) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, class);
  lua_getfield(L, -1, "methods");
  lua_remove(L, -2);
}

void *class_new(lua_State *L, const Class *class, size_t bytes, int user_values) {
  const Class **object = memset(lua_newuserdatauv(L, bytes, user_values), 0, bytes);
  *object = class;
  lua_rawgetp(L, LUA_REGISTRYINDEX, class);
  lua_setmetatable(L, -2);
  return (void *)object;
}

void *class_check(lua_State *L, int index, const Class *class) {
  void *object = class_test(L, index, class);
  if (object) return object;
  luaL_typeerror(L, index, class->name);
  abort();
}

const char *bind_type_name(lua_State *L, int index) {
  const char *plain = luaL_typename(L, index);
  return !lua_isnone(L, index) && luaL_getmetafield(L, index, "__name") == LUA_TSTRING ? lua_tostring(L, -1) : plain;
}

int64_t bind_check_count(lua_State *L, int index, const char *what) {
  int is_whole = 0;
  bool is_number = lua_type(L, index) == LUA_TNUMBER;
  lua_Integer count = is_number ? lua_tointegerx(L, index, &is_whole) : 0;
  if (is_whole && count >= 0) return count;
  const char *got = is_number ? luaL_tolstring(L, index, NULL) : bind_type_name(L, index);
  bind_error(L, "%s must be a whole number from 0 up, got %s", what, got);
}

Shape bind_check_shape(lua_State *L, int index) {
  if (lua_isfunction(L, index)) bind_error(L, "a count or shape comes first, and then the function");
  if (!strcmp(bind_type_name(L, index), "buffer"))
    bind_error(L, "a count or shape is needed, got a buffer: pass its #b or b.shape");
  if (!lua_istable(L, index)) return shape_flat(bind_check_count(L, index, "a count or shape"));
  index = lua_absindex(L, index);
  lua_Unsigned rank = lua_rawlen(L, index);
  if (rank < 1 || rank > SHAPE_MAX_RANK) {
    bind_error(L, "a shape is a count or a list of 1 to %d counts, such as {rows, columns}; this list has %llu",
               SHAPE_MAX_RANK, rank);
  }
  Shape shape = {.rank = (int)rank};
  for (int d = 0; d < shape.rank; d++) {
    lua_rawgeti(L, index, d + 1);
    shape.extent[d] = bind_check_count(L, -1, "each dimension of a shape");
    lua_pop(L, 1);
  }
  return shape;
}

int bind_check_axis(lua_State *L, int index, Shape shape) {
  bool is_number = lua_type(L, index) == LUA_TNUMBER;
  lua_Integer axis = is_number ? lua_tointeger(L, index) : 0;
  if (axis >= 1 && axis <= shape.rank) return (int)axis - 1;
  bind_error(L, "axis must be from 1 to %d for the shape %s, got %s", shape.rank, shape_text(shape).text,
             is_number ? luaL_tolstring(L, index, NULL) : bind_type_name(L, index));
}

unsigned bind_check_axes(lua_State *L, int index, Shape shape) {
  if (!lua_istable(L, index)) return 1U << bind_check_axis(L, index, shape);
  unsigned axes = 0;
  for (lua_Integer i = 1; lua_rawgeti(L, index, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    int axis = bind_check_axis(L, -1, shape);
    if (axes >> axis & 1) bind_error(L, "the option 'axis' lists %d twice", axis + 1);
    axes |= 1U << axis;
  }
  if (!axes) bind_error(L, "the option 'axis' is an empty list");
  return axes;
}

void bind_push_shape(lua_State *L, Shape shape) {
  lua_createtable(L, shape.rank, 0);
  for (int d = 0; d < shape.rank; d++) {
    lua_pushinteger(L, shape.extent[d]);
    lua_rawseti(L, -2, d + 1);
  }
}

const char *bind_check_string(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TSTRING) bind_error(L, "%s must be a string, got %s", what, bind_type_name(L, index));
  size_t length;
  const char *string = lua_tolstring(L, index, &length);
  if (strlen(string) != length) bind_error(L, "%s holds a zero byte", what);
  return string;
}

const ElementType *bind_check_type(lua_State *L, int index, const ElementType *fallback) {
  if (lua_isnoneornil(L, index)) return fallback;
  const ElementType *type = element_type_named(bind_check_string(L, index, "an element type"));
  bind_ensure(L, type);
  return type;
}

int bind_check_choice(lua_State *L, int index, const char *what, const char *const *names) {
  int choice = name_find(what, bind_check_string(L, index, what), names);
  bind_ensure(L, choice >= 0);
  return choice;
}

void bind_check_function(lua_State *L, int index, const char *title) {
  if (!lua_isfunction(L, index)) bind_error(L, "%s needs a Lua function, got %s", title, bind_type_name(L, index));
}

double bind_check_number(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TNUMBER) bind_error(L, "%s must be a number, got %s", what, bind_type_name(L, index));
  return lua_tonumber(L, index);
}

double bind_check_finite(lua_State *L, int index, const char *what) {
  if (!isfinite(bind_check_number(L, index, what))) bind_error(L, "%s must be finite", what);
  return lua_tonumber(L, index);
}

void field_set_boolean(lua_State *L, const char *name, bool value) {
  lua_pushboolean(L, value);
  lua_setfield(L, -2, name);
}

void field_set_integer(lua_State *L, const char *name, int64_t value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

void field_set_string(lua_State *L, const char *name, const char *value) {
  lua_pushstring(L, value);
  lua_setfield(L, -2, name);
}

int options_check(lua_State *L, int index, const char *const *names) {
  if (lua_isnoneornil(L, index)) return 0;
  int count = 0;
  if (!lua_istable(L, index)) bind_error(L, "options must be a table, got %s", bind_type_name(L, index));
  index = lua_absindex(L, index);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1), count++) {
    if (lua_type(L, -2) != LUA_TSTRING) bind_error(L, "options take names, as in {%s = ...}", names[0]);
    bind_check_choice(L, -2, "option", names);
  }
  if (!lua_getmetatable(L, index)) return count;
  lua_pop(L, 1);
  return INT_MAX;
}

bool option_push(lua_State *L, int index, const char *name) {
  if (!index || !lua_istable(L, index)) return false;
  if (lua_getfield(L, index, name) != LUA_TNIL) return true;
  lua_pop(L, 1);
  return false;
}

bool option_boolean(lua_State *L, int index, const char *name, bool fallback) {
  if (!option_push(L, index, name)) return fallback;
  if (!lua_isboolean(L, -1)) bind_error(L, "%s must be true or false, got %s", name, bind_type_name(L, -1));
  bool value = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

int64_t option_count(lua_State *L, int index, const char *name, int64_t fallback) {
  if (!option_push(L, index, name)) return fallback;
  int64_t count = bind_check_count(L, -1, name);
  lua_pop(L, 1);
  return count;
}
