// Buffers as Lua values.
#pragma once

#include "device/buffer.h"
#include "values/bind.h"

typedef struct {
  const Class *class;
  Buffer *buffer; // NULL until it is made, and after the collector has been
} BufferBox;

// What b[i] gives when more subscripts must follow. Its first user value keeps the box alive, and its second is the
// copy that stands in for it where a Buffer is needed.
typedef struct {
  const Class *class;
  const BufferBox *box;
  int depth;                             // subscripts applied so far
  int64_t first;                         // element
  uint64_t source_version, copy_version; // when the two were last the same
} BufferRow;

static inline Shape row_shape(const BufferRow *row) {
  Shape whole = row->box->buffer->shape;
  return shape_part(whole, row->depth, whole.rank);
}

extern const Class buffer_class, buffer_row_class;

// NULL if the value is no buffer. Raises if it is a released one. A row gives its copy.
Buffer *bind_test_buffer(lua_State *L, int index);
Buffer *bind_check_buffer(lua_State *L, int index);
// Call after writing to what those gave: a row's copy then goes to its place. Other values are left alone.
void bind_write_back(lua_State *L, int index);
// Replaces a row on the stack with its copy.
void bind_replace_row(lua_State *L, int index);

// Pushes a box for the caller to fill.
BufferBox *bind_push_box(lua_State *L);
// Pushes a new buffer with undefined contents, first collecting dropped ones if they may be holding much memory.
Buffer *bind_push_new_buffer(lua_State *L, const ElementType *type, Shape shape);
// The same, but it is released when the binding returns.
Buffer *bind_push_scratch(lua_State *L, const ElementType *type, Shape shape);
// Pushes a new buffer that holds a copy of a list, a packed string or a buffer. `what` names it in messages.
// With no `type` a buffer keeps its own, and other data becomes float, or else its list_number_type.
Buffer *bind_push_buffer_from(lua_State *L, int index, const ElementType *type, const char *what);
// Call before making `bytes` of buffers by other means: the collector cannot see device memory.
void bind_expect_bytes(lua_State *L, int64_t bytes);
