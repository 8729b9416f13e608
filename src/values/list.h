// Lua values to packed elements and back. A list is a table, or any userdata with a length: a vector, a matrix, a
// buffer's row. `what` names the value in messages, which give the position of anything wrong.
#pragma once

#include "device/buffer.h"
#include "values/bind.h"

bool list_test(lua_State *L, int index);
// The shape that nested lists have as elements of `type`, judged by their first items.
Shape list_shape(lua_State *L, int index, const ElementType *type, const char *what);
// Packs a list of that shape into `data`.
void list_store(lua_State *L, int index, const ElementType *type, Shape shape, void *data, const char *what);
// Whether floats would spoil a number or nested lists: change a value beyond 2^24, or lose every nonzero one.
// Anything else in the lists is passed over.
bool list_needs_doubles(lua_State *L, int index);
// The type that does not spoil them: float, double, or long for integers that a double would change.
const ElementType *list_number_type(lua_State *L, int index);
// Packs floats, and returns the opposite of list_needs_doubles at little more cost.
bool list_store_floats(lua_State *L, int index, Shape shape, float *floats, const char *what);

// Packs one element: a number, a boolean, or for a vector type a list of N or a number for every component.
// The only number that stands for a matrix is 0.
void element_check(lua_State *L, int index, const ElementType *type, void *element, const char *what);
// Packs a uniform's value: exactly `count` scalars, from a number or from lists nested in any regular way.
// A bool or a byte takes four bytes here.
void scalars_check(lua_State *L, int index, const ElementType *scalar, int count, void *data, const char *what);

// Pushes element `index` of `data`: a number, a boolean, a vector or a matrix.
void element_push(lua_State *L, const ElementType *type, const void *data, size_t index);
// These keep no pointer while Lua allocates, so a finaliser may do anything meanwhile; the caller holds the buffer.
void list_push_flat(lua_State *L, Buffer *buffer);
void list_push_nested(lua_State *L, Buffer *buffer);
// As list_push_nested, but raises no fault.
void list_push_faulty(lua_State *L, Buffer *buffer);
