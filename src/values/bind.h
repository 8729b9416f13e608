// What every binding shares: raising errors, userdata classes, and checking arguments.
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "base/element.h"
#include "base/error.h"
#include "base/shape.h"

// Raises error_message() at the user's line, unless it starts with a file and line of its own.
_Noreturn void bind_raise(lua_State *L);
#define bind_error(L, ...) (error_set(__VA_ARGS__), bind_raise(L))

static inline void bind_ensure(lua_State *L, bool ok) {
  if (!ok) bind_raise(L);
}

// As luaL_checkstack, whose message would hide that memory has run out.
void bind_reserve(lua_State *L, int slots);

// Fills `frame` ("Sl") for the innermost Lua call that is not gpuhost's own.
bool bind_user_frame(lua_State *L, lua_Debug *frame);
// "script.lua:12" for that call; "?" if there is none.
typedef struct {
  char text[LUA_IDSIZE + 16];
} Where;
Where bind_where(lua_State *L);

// A kind of userdata. Each starts with a pointer to its Class, which is quicker to test than a metatable.
typedef struct {
  const char *name;
} Class;

// Methods are found through __index, unless `metamethods` has one: that gets the table of methods as its upvalue.
void class_define(lua_State *L, const Class *class, const luaL_Reg *metamethods, const luaL_Reg *methods);
// Adds to a class that another file has defined; either list may be NULL.
void class_extend(lua_State *L, const Class *class, const luaL_Reg *metamethods, const luaL_Reg *methods);
// Pushes the table of methods, which is also the metatable's field `methods`.
void class_push_methods(lua_State *L, const Class *class);
// Pushes a zeroed object.
void *class_new(lua_State *L, const Class *class, size_t bytes, int user_values);
void *class_check(lua_State *L, int index, const Class *class);

static inline void *class_test(lua_State *L, int index, const Class *class) {
  const Class **object = lua_touserdata(L, index);
  return object && lua_rawlen(L, index) >= sizeof(void *) && *object == class ? (void *)object : NULL;
}

// The class's name for an object, else Lua's name for the type. It may push a value.
const char *bind_type_name(lua_State *L, int index);

// Of a value that is known to be a number.
static inline Number number_at(lua_State *L, int index) {
  return lua_isinteger(L, index) ? (Number){true, lua_tointeger(L, index)} : (Number){.real = lua_tonumber(L, index)};
}

// In these, `what` names the value in messages.
// A whole number from 0 up, which may be written as a float.
int64_t bind_check_count(lua_State *L, int index, const char *what);
// A count, or a list of up to SHAPE_MAX_RANK.
Shape bind_check_shape(lua_State *L, int index);
// One of the shape's dimensions, given from 1 and returned from 0.
int bind_check_axis(lua_State *L, int index, Shape shape);
// One such, or a list of them, as a bit for each. `index` is positive.
unsigned bind_check_axes(lua_State *L, int index, Shape shape);
void bind_push_shape(lua_State *L, Shape shape);
// An element type's name; `fallback` for nil.
const ElementType *bind_check_type(lua_State *L, int index, const ElementType *fallback);
// A string with no NUL in it; a number is not taken for one.
const char *bind_check_string(lua_State *L, int index, const char *what);
double bind_check_number(lua_State *L, int index, const char *what);
double bind_check_finite(lua_State *L, int index, const char *what);
// `title` names the call that needs it.
void bind_check_function(lua_State *L, int index, const char *title);
// The position of a string in a NULL-ended list.
int bind_check_choice(lua_State *L, int index, const char *what, const char *const *names);

// Each sets a field of the table on top of the stack.
void field_set_boolean(lua_State *L, const char *name, bool value);
void field_set_integer(lua_State *L, const char *name, int64_t value);
void field_set_string(lua_State *L, const char *name, const char *value);

// Accepts nil, or a table whose every key is in the NULL-ended list. Returns the most options that it may give.
// The option_ functions take the index 0 for no table.
int options_check(lua_State *L, int index, const char *const *names);
// Pushes the option's value and returns true; pushes nothing if it, or the table, is absent.
bool option_push(lua_State *L, int index, const char *name);
bool option_boolean(lua_State *L, int index, const char *name, bool fallback);
int64_t option_count(lua_State *L, int index, const char *name, int64_t fallback);
