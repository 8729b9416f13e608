// What a front end says of a program: its GLSL, the facts about that, a table of slots and a line map. Names that
// start with gh_ are the device layer's; shaders/runtime.glsl and shaders/faults.glsl hold what every program may call.
#pragma once

#include "base/element.h"
#include "base/text.h"

// What GLSL gets for a slot called NAME, where T is the element type's `glsl`:
typedef enum {
  // uniform T NAME;
  SLOT_UNIFORM,
  // T NAME_load(int i), for a buffer of any size. Out of range it gives any value, and does no harm.
  SLOT_READ,
  // NAME_load, void NAME_store(int i, T value), and the slot's updates. The caller keeps stores and updates in range.
  // With no updates, and a buffer within the storage-block limit, there is also the bare array NAME[].
  SLOT_WRITE,
  // A variable NAME that holds this cell's element when gh_cell starts; in a vertex stage, this vertex's.
  SLOT_CELL_IN,
  // A variable NAME that is stored as this cell's element when gh_cell ends. The run covers the whole buffer.
  // The buffer may be bound to SLOT_CELL_IN and SLOT_READ slots too: they see the values from before the run.
  SLOT_CELL_OUT,
  // No buffer, but `count` elements of a work group's shared memory, which are zeros when gh_main starts. It has
  // the functions of a SLOT_WRITE, and the caller keeps loads in range too. Put gh_barrier() between its phases.
  SLOT_SHARED,
} SlotKind;

// Atomic updates, for every element type but bool; AND, OR and XOR are for whole types. A vector
// goes one component at a time. No invocation ever waits for another. With OP one of update_names, a slot may ask for
//   void NAME_OP(int i, T value)       in `updates`
//   T NAME_fetch_OP(int i, T value)    in `fetches`: returns the old value, and wraps round unchecked
// In `updates`, the ADD of an int, a uint or a byte is checked, and needs 64-bit integers:
//   void NAME_add(int i, int64_t value, int site)    a sum that does not fit is a fault, with the sum as {0:long}
// SET is a store that keeps one whole value where two meet, which NAME_store does not promise of a byte.
// CLAIM, for a uint, is a store that only a cell of 0 takes.
// MIN and MAX leave a cell as it is if either value is NaN.
typedef enum {
  UPDATE_ADD,
  UPDATE_MIN,
  UPDATE_MAX,
  UPDATE_AND,
  UPDATE_OR,
  UPDATE_XOR,
  UPDATE_SET,
  UPDATE_CLAIM,
  UPDATE_COUNT
} Update;
extern const char *const update_names[]; // "add", "min", "max", "and", "or", "xor", "set", "claim", NULL

typedef struct {
  const char *name;
  SlotKind kind;
  const ElementType *type; // how a buffer is seen; a buffer of any type may be bound
  const char *glsl_type;   // of a uniform: see device/uniform.c
  int count;               // of a shared or a uniform array; 0 for a single value
  // NAME_load and NAME_store move four scalars as one `glsl_quad`, and count in fours. A buffer has room for its
  // last four to be whole. On llvmpipe this costs little more than moving one.
  bool quads;
  // Reads through a storage block, also where a buffer texture is usually faster (llvmpipe: twice as fast).
  bool as_block;
  bool coherent; // SLOT_WRITE: stores are visible to the work group after a barrier
  // Nothing calls NAME_load or NAME_store. Where there is also just one kind of update, no fetch, a small buffer and a
  // long run of a PROGRAM_CELLS, the updates are combined before they reach the buffer.
  bool only_updated;
  const char *label;         // the user's name for it, in messages; NULL for none
  unsigned updates, fetches; // sets of 1 << Update
  int overflow_site;         // the fault of a checked ADD whose operands were combined
} Slot;

// Where a line of GLSL came from, for compile errors.
typedef struct {
  const char *where; // "script.lua:12"; NULL for a generated line
  const char *quote; // the user's own line
} LineOrigin;

// GLSL, and the facts about it that this layer needs. It never looks into the text.
typedef struct {
  const char *text;
  const LineOrigin *origins; // one for each of the first `origin_count` lines
  int origin_count;
  // Some loop's length depends on input. llvmpipe before Mesa 25 ends all loops after 65,535 turns in total for
  // each 8 invocations; this makes that a fault.
  bool loops;
  bool has_bounded_loops; // others, which are known to stay under that cap
  bool checks;            // it calls gh_check
  bool uses_opaque;       // it calls gh_opaque: see shaders/opaque.glsl
  bool needs_int64;       // a slot of longs says so by itself
  int cost;               // about how many tokens the driver has to compile; 0 will do for a few hundred
} Source;

// A cell's text is compiled once for each cell of a step, and a longer one gains less from wide moves.
static inline bool source_suits_wide_steps(const Source *source) { return !source->loops && source->cost <= 1500; }

// The same for steps of sixteen, which bytes take.
enum { MOST_COST_OF_BYTE_STEPS = 150 };

typedef struct {
  Source source;
  const Slot *slots;
  int slot_count;
  // Messages for gh_check(ok, site, values). {0} to {7} stand for the values as ints; {0:long} reads two as an
  // int64_t, low half first; {0:float} and {0:double} read one or two as floatBitsToInt and unpackDouble2x32 left
  // them; {{ is a brace.
  const char *const *faults;
  int fault_count;
} Code;

// Appends words, such as a file's name, that a fault's message is to show as they are.
void fault_append_literal(Text *message, const char *words);

typedef enum {
  // The text defines void gh_cell(int cell), run once for each cell, counted from 0.
  PROGRAM_CELLS,
  // The text defines void gh_main(), run by each invocation. It may read gh_group, gh_local (flat positions, from 0),
  // gh_invocation and GH_GROUP_SIZE. If `cell_width` is set it may have SLOT_CELL_IN slots, and defines
  // gh_visit(int k). gh_step(n) calls that with the elements of each cell n * GH_CELL_WIDTH + k of the range in turn.
  PROGRAM_GROUPS,
  // The source is the vertex stage. It and `fragment` each define void gh_main(); call gh_finish() before discard.
  PROGRAM_DRAW,
  // The user's source is a complete compute shader less its #version. The slots are found by reflection.
  PROGRAM_WHOLE,
} ProgramKind;

// Zero means default. Nothing here needs to outlive program_create.
typedef struct {
  ProgramKind kind;
  const char *label; // "script.lua:12" or "gpu.sort", for messages and the profile
  // The text is `user` then `library`, so the library can call the user's functions; either may be empty. Slots are
  // numbered the other way round: the library's from 0, then the user's. The user's faults are sites 1, 2, ... and
  // the library's -1, -2, ...
  Code user, library;
  Source fragment;
  bool numbers_primitives; // the fragment stage reads gl_PrimitiveID, which starts again with each draw call
  bool is_opaque;          // every fragment replaces what is under it, at the depth that its vertex gave
  const char *version;     // the #version line
  const char *directives;  // #extension and #define lines, which go first. 64-bit integers need none.
  int group_size;
  bool is_independent; // of a PROGRAM_GROUPS: it has no shared memory or barrier, and uses no gl_ variable
  // Of such a one: gh_main is short, turns its loops a hundred times at most, and may run again on the globals it left.
  bool is_brief;
  int cell_width; // cells for each invocation: 1, 4 or 16. More make moves cheaper, and share the loop cap.
  // Of a PROGRAM_CELLS of width 1 that has shared slots and barriers: the last group's spare invocations run the last
  // cell too, and store none of its cell slots.
  bool fills_groups;
} ProgramDesc;
