// Runs a PROGRAM_DRAW onto a canvas or into buffers.
#pragma once

#include "device/canvas.h"
#include "device/info.h"
#include "device/program.h"

// GL's own numbers.
typedef enum {
  DRAW_POINTS,
  DRAW_LINES,
  DRAW_LINE_LOOP,
  DRAW_LINE_STRIP,
  DRAW_TRIANGLES,
  DRAW_TRIANGLE_STRIP,
  DRAW_TRIANGLE_FAN,
} DrawMode;

typedef enum { BLEND_ADD, BLEND_SUBTRACT, BLEND_REVERSE_SUBTRACT, BLEND_MIN, BLEND_MAX } BlendEquation;

typedef enum {
  FACTOR_ZERO,
  FACTOR_ONE,
  FACTOR_SRC_COLOR,
  FACTOR_ONE_MINUS_SRC_COLOR,
  FACTOR_SRC_ALPHA,
  FACTOR_ONE_MINUS_SRC_ALPHA,
  FACTOR_DST_ALPHA,
  FACTOR_ONE_MINUS_DST_ALPHA,
  FACTOR_DST_COLOR,
  FACTOR_ONE_MINUS_DST_COLOR,
  FACTOR_SRC_ALPHA_SATURATE,
} BlendFactor;

typedef struct {
  bool enabled;
  BlendEquation equation;
  BlendFactor source, destination;
} Blend;

// GL's names without the prefix, in the order of the enums above; each list ends with NULL.
extern const char *const draw_mode_names[], *const blend_equation_names[], *const blend_factor_names[];

typedef struct {
  DrawMode mode;
  int64_t count;    // of vertices, or of indices. With the vertex stage of shaders/cover.glsl, 3 cover the target.
  Buffer *indices;  // 32-bit, each the gl_VertexID of a vertex; or NULL
  int instances;    // 0 for a draw that has none, which is drawn once
  Buffer *command;  // from count_settle, in place of `instances` and of `count`, which is then the most; or NULL
  float point_size; // of every point; 0 if the vertex stage sets gl_PointSize
  bool depth_test;  // less or equal
  bool keeps_depth; // the test writes nothing
  Blend blend;
  // The target: buffers that share one grid, each taking the fragment output of its position; else the canvas.
  Buffer *const *outputs;
  int output_count;
  Canvas *canvas;
} Draw;

// Whether buffers of this type can be drawn into.
bool draw_can_output(const ElementType *type);

// SLOT_CELL_IN slots, of float, floatN, int or uint, hold an element for every vertex drawn.
bool program_draw(Program *program, const Draw *draw);
