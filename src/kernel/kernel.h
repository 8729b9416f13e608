// Lua functions as kernels: what the files of this folder share. lua/gpuhost/compiler translates a function once and
// leaves a Kernel. Every later call captures its inputs, checks its guards and sets its slots here, in C.
#pragma once

#include "base/arena.h"
#include "ops/reduce.h"
#include "values/bind.h"
#include "world/world.h"

enum { KERNEL_MAX_RESULTS = 8, KERNEL_MAX_INPUTS = 1024, KERNEL_LOG_WORDS = 1 << 20 };

// MODE_EITHER is a map if the function returns values, else an each.
typedef enum {
  MODE_SUM,
  MODE_MIN,
  MODE_MAX,
  MODE_REDUCE,
  MODE_MAP,
  MODE_EACH,
  MODE_EITHER,
  MODE_FUNCTIONS,
  MODE_DRAW,
  MODE_DRAW_INDEXED
} Mode;

typedef enum {
  STEP_ARGUMENT,
  STEP_UPVALUE,
  STEP_FIELD,
  STEP_METAFIELD,
  STEP_LENGTH,
  STEP_LIST,
  STEP_ROW,
  STEP_DERIVED
} InputStep;

// A value from outside the kernel: one step from an earlier input, or from the call.
typedef struct {
  InputStep step;
  int parent, key;    // a field's key, or the function that derives it, is in the plan, at the input's position
  int other;          // the input that is that function's second argument
  uint64_t signature; // all that is compiled in of the value
  int array;          // the input whose array this one is, which for a written one may be another; -1 for none
  bool written;
  const ElementType *type; // of a list, on the device
  const char *label;
} Input;

// Arithmetic on what the host knows, as in lua/gpuhost/compiler/host.lua. `a` and `b` are earlier steps.
typedef enum {
  HOST_CONSTANT,
  HOST_NUMBER, // of input a
  HOST_SIZE,   // of input a along axis b
  HOST_EXTENT, // of the loop along axis b
  HOST_SHARE,  // of a split loop: its first row for b = 0, and else how many it has
  HOST_ADD,
  HOST_MULTIPLY,
  HOST_DIVIDE,
  HOST_MIN,
  HOST_MAX,
  HOST_POWER,
  HOST_MASK,
  HOST_OVERFLOWS, // whether a float would make infinity or zero of a
  HOST_CALL,      // of a Lua function in the plan, on a and b
  HOST_GUARD,     // a <= b + value
} HostOp;

typedef struct {
  HostOp op;
  int a, b;
  double value;
} HostStep;

typedef enum {
  SOURCE_INPUT,
  SOURCE_OUTPUT,
  SOURCE_KNOWN,
  SOURCE_DIVISOR,
  SOURCE_SEED,
  SOURCE_LOG,
  SOURCE_TAGS, // zeros, for checks of races: as many words as the host step says
  SOURCE_NONE
} SourceKind;

// Where a slot's value comes from. `index` is an input, a result or a host step.
typedef struct {
  SourceKind kind;
  int index;
  const UniformType *uniform;
} SlotSource;

// A userdata. Its user value is the compiler's plan, which owns the strings.
typedef struct {
  const Class *class;
  Arena arena;
  uint64_t id;
  Mode mode;
  Code code;
  const char *label, *directives;
  SlotSource *sources;
  Input *inputs;
  HostStep *steps;
  double *known;
  int input_count, step_count, result_count;
  const ElementType *results[KERNEL_MAX_RESULTS];
  int group_size, cell_width;
  int groups_at_once; // the most in one dispatch, as they share their tags with the next; 0 for any number
  bool in_groups, fills_groups, draws, prints, writes, writes_lists;
  bool is_opaque;     // of a draw: no colour that it returns has an alpha
  uint64_t known_for; // the call that `known` belongs to
  Program *program;
  Reducer reducer;
} Kernel;

enum { FUNCTION_MAX_COUNT = 3, FUNCTION_MAX_PARAMETERS = 2 };

// Becomes `RESULT name(PARAMETERS)`, each type as its `glsl`. A value that does not fit `result` is a fault at the
// user's line. TYPE_BOOL as a result takes Lua's truth: everything but false and nil.
typedef struct {
  int index; // of the function on the stack
  const char *name;
  const ElementType *result;
  const ElementType *parameters[FUNCTION_MAX_PARAMETERS]; // unused ones are NULL
  bool may_draw; // random numbers; its caller then runs `GH_START_DRAWS(index)` before each call
  // It follows a semiring's add and mul, and is from lua/gpuhost/scout.lua. Their sums are then ints if they fit.
  bool is_scout;
} FunctionRequest;

// How an operator reaches an operand's cells. As in specialise/operands.lua.
typedef enum {
  STRETCH_NONE,     // it has the result's shape
  STRETCH_BY_AXES,  // by its subscripts, which serves for any shape
  STRETCH_IN_FOURS, // all of it comes again and again, and its size is a multiple of four
} Stretch;

// What decides a translation, besides the values. It is hashed whole, so it has no padding.
typedef struct {
  int64_t mode, rank, group[SHAPE_MAX_RANK];
  int64_t axis;         // from 1, of a function's reduction along just one; else 0
  int64_t stretches[2]; // of the operands: a Stretch
  int64_t is_split;     // only the call's share of the first axis is run
  int64_t depth;        // of recursion; 0 for the default
  int64_t is_double, has_float_zero, has_long_zero, allows_races, result_count, types_are_outs;
  const char *operation;
  const ElementType *every_result, *results[KERNEL_MAX_RESULTS];
  uint64_t functions, line; // hashes
} KernelKey;

typedef struct {
  Buffer *buffer; // a list's, once it is uploaded
  Shape shape;
} Captured;

// One call. Fill in everything before `kernel`.
typedef struct {
  const char *title;
  KernelKey key;
  Shape shape;
  Share share;
  unsigned axes; // a bit for each that a reduction's options name
  int options;   // stack index; 0 for none
  int argument_count, arguments[FUNCTION_MAX_COUNT];
  const FunctionRequest *functions;

  Kernel *kernel;
  int anchor; // the kernel's stack index; its inputs follow
  uint64_t serial, argument_signatures[FUNCTION_MAX_COUNT];
  Captured *captured;
  Buffer *outputs[KERNEL_MAX_RESULTS], *log, *tags;
  uint32_t seed[2];
} KernelCall;
