// Lua functions as kernels: what the files of this folder share. lua/gpuhost/compiler translates a function once and
// leaves a Kernel. Every later call captures its inputs, checks its guards and sets its slots here, in C.
#pragma once

#include "base/arena.h"
#include "bind/bind.h"
#include "bind/kernel/functions.h"
#include "ops/reduce.h"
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
extern const char *const mode_names[];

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

// What decides a translation, besides the values. It is hashed whole, so it has no padding.
typedef struct {
  int64_t mode, rank, group[SHAPE_MAX_RANK];
  int64_t axis;      // from 1, of a function's reduction along just one; else 0
  int64_t stretched; // a bit for each operand that has fewer cells than the shape
  int64_t is_split;  // only the call's share of the first axis is run
  int64_t depth;     // of recursion; 0 for the default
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

// cache.c: finds or makes the kernel that fits this call, and leaves it and its inputs on the stack.
// `captured` has room for KERNEL_MAX_INPUTS.
void kernel_select(lua_State *L, KernelCall *call, Captured *captured);
// Forgets the translations that have not been used since the call before.
void kernels_age(lua_State *L);

// plan.c: pushes the kernel for the plan on top of the stack.
Kernel *kernel_from_plan(lua_State *L);
void kernel_open_plans(lua_State *L);

// inputs.c
uint64_t kernel_signature(lua_State *L, int index, Captured *captured);
// Pushes the kernel's inputs. False if one is not of the kind that it was compiled for; `learn` records the kinds.
bool kernel_capture(lua_State *L, KernelCall *call, bool learn);
// For the compiler: describe(value) and describe_list(table).
int kernel_describe(lua_State *L);
int kernel_describe_list(lua_State *L);
// rowPart(row, key): its buffer for the key 0, and else that one of its subscripts, if it has so many.
int kernel_row_part(lua_State *L);

// host.c: works out the kernel's `known` numbers. False if a guard fails.
bool kernel_evaluate(lua_State *L, const KernelCall *call);

// slots.c
// Uploads lists, and takes a seed, a log and tags if they are needed. The buffers go when the binding returns.
void kernel_prepare(lua_State *L, KernelCall *call);
void kernel_apply(lua_State *L, const KernelCall *call, Program *program, int first_slot);
// A prepared call as the library takes it.
typedef struct {
  UserCode user;
  lua_State *L;
  const KernelCall *call;
} KernelCode;
KernelCode kernel_code(lua_State *L, const KernelCall *call);
// After a run, which went well or has left a message: prints the log, raises any failure, and copies lists back.
void kernel_finish(lua_State *L, const KernelCall *call, bool ok);

// run.c: reads `precision` and `depth`, and shows the GLSL if `viewSource` asks.
void kernel_read_precision(lua_State *L, KernelCall *call);
// Reads `precision` alone.
void kernel_read_real(lua_State *L, KernelCall *call);
void kernel_view_source(lua_State *L, const KernelCall *call, const Program *program);
// Pushes each item of an option that is one value or a list of them. Returns how many.
int kernel_push_items(lua_State *L, int options, const char *name);
void kernel_check_function(lua_State *L, int index, const char *title);
// Runs a map whose `out` buffers, if it has any, are on the stack from `outs`. Pushes the results.
int kernel_run_map(lua_State *L, KernelCall *call, int outs);

// draw.c: the slots that shaders/stage_*.glsl use, and canvas:draw.
extern const Code kernel_draw_library;
void kernel_open_draw(lua_State *L);

// operators.c: takes the first `argument_count` values on the stack as operands, and broadcasts them to the call's
// shape.
void kernel_read_operands(lua_State *L, KernelCall *call);
// Does that, and runs the call's operation on each cell.
int kernel_operate(lua_State *L, KernelCall *call);
void kernel_open_operators(lua_State *L);

// load.c: makes `load` remember the texts that it is given under another name.
void kernel_open_load(lua_State *L);

// reduce.c: gpu.sum, min, max, dot and reduce.
void kernel_open_reductions(lua_State *L);
// Runs the sum, min or max whose arguments are on the stack. Pushes the results.
int kernel_reduce(lua_State *L, KernelCall *call);

// split.c: a prepared call that is split over the world. The last two stand in for reducer_fold and reducer_along.
void kernel_agree_on_split(lua_State *L, KernelCall *call);
bool kernel_fold_split(const KernelCall *call, const UserCode *user, Reduction *result);
bool kernel_reduce_split(const KernelCall *call, const UserCode *user, const AxisReduction *job);

// reduce_axes.c: those with `axis` or `out`, whose results stay on the device.
// Reads `axis` into the call.
void kernel_read_axes(lua_State *L, KernelCall *call);
bool kernel_reduces_on_device(lua_State *L, const KernelCall *call);
// The call is prepared. `zero` is the stack index of gpu.reduce's, or 0. Pushes the results.
int kernel_reduce_on_device(lua_State *L, const KernelCall *call, int zero);
