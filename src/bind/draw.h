// Draws with two Lua functions as the shaders.
#pragma once

#include "device/count.h"
#include "ops/paint.h"
#include "values/bind.h"

typedef struct {
  int vertex, fragment, options; // stack indices
  DrawMode mode;
  Count count, instances;
  Buffer *indices; // ints from 1; or NULL
  float camera[16], tint[4], point_size;
  Paint paint;
  bool has_camera;
  bool is_nudged; // so that a point or a line at a whole pixel position lights that pixel
} KernelDraw;

// One instance of nothing, in white, with the options `blend` and `depth` read.
KernelDraw kernel_draw_begin(lua_State *L, int options);
// The option `indices` as ints, or NULL. What it pushes must stay on the stack.
Buffer *kernel_draw_indices(lua_State *L, int options);
// Raises if a piece of `step` corners would take them from two rows, as a triangle would from quadrilaterals.
void kernel_draw_check_rows(lua_State *L, Shape shape, int step, const char *what);
// Draws on the canvas that is the call's first argument.
void kernel_draw_run(lua_State *L, const KernelDraw *draw);
// gpu.source(count, vertex, fragment [, options])
int kernel_draw_source(lua_State *L);
