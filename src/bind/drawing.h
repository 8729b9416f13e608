// The arguments and options that the drawing calls share. `options` is the stack index of a table or nil. What these
// push must stay on the stack until the call has drawn.
#pragma once

#include "device/count.h"
#include "ops/paint.h"
#include "values/bind.h"

// A buffer, or a list copied into one.
Buffer *drawing_data(lua_State *L, int index, const char *what);
bool drawing_is_list_of_lists(lua_State *L, int index);

// Column-major; the identity if there is none.
void drawing_camera(lua_State *L, int options, float camera[16]);
// Returns the buffer, if there is a colour for each item. Otherwise fills in the one colour, white by default.
Buffer *drawing_color(lua_State *L, int options, float color[4]);
// The options `blend` and `depth`.
Paint drawing_paint(lua_State *L, int options, PaintBlend fallback);

// A number or a one-cell int buffer, of at most `most`, which nil stands for. `what` names it, and `items` what there
// are `most` of. The Count points into `where`.
Count drawing_count(lua_State *L, int index, const char *what, int64_t most, const char *items, Where *where);
// The same for the option `count`.
Count drawing_count_option(lua_State *L, int options, int64_t most, const char *items, Where *where);
