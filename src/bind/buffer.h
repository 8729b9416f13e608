// Buffers as Lua values.
#pragma once

#include "bind/bind.h"
#include "device/buffer.h"

typedef struct {
  const Class *class;
  Buffer *buffer; // NULL until it is made, and after the collector has been
} BufferBox;

// What b[i] gives when more subscripts must follow. Its user value keeps the box alive.
typedef struct {
  const Class *class;
  const BufferBox *box;
  int depth;     // subscripts applied so far
  int64_t first; // element
} BufferRow;

extern const Class buffer_class, buffer_row_class;

// NULL if the value is no buffer. Raises if it is a released one.
Buffer *bind_test_buffer(lua_State *L, int index);
Buffer *bind_check_buffer(lua_State *L, int index);

// Pushes a new buffer with undefined contents, first collecting dropped ones if they may be holding much memory.
Buffer *bind_push_new_buffer(lua_State *L, const ElementType *type, Shape shape);
// Pushes a new buffer that holds a copy of a list, a packed string or a buffer. `what` names it in messages.
// With no `type` a buffer keeps its own, and other data becomes float, or double if list_needs_doubles.
Buffer *bind_push_buffer_from(lua_State *L, int index, const ElementType *type, const char *what);
// Call before making `bytes` of buffers by other means: the collector cannot see device memory.
void bind_expect_bytes(lua_State *L, int64_t bytes);

// buffer_index.c: subscripts and fields.
void bind_open_buffer_index(lua_State *L);
// buffer_text.c: printing.
void bind_open_buffer_text(lua_State *L);
