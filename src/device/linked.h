// What a Program is made of, for this folder only.
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "device/draw.h"
#include "device/gl.h"
#include "device/template.h"

// How a slot's data reaches the shader.
typedef enum { ROUTE_UNIFORM, ROUTE_BLOCK, ROUTE_TEXTURE, ROUTE_ATTRIBUTE, ROUTE_SHARED, ROUTE_PRIVATE } Route;

// How an array's updates are done.
typedef enum {
  METHOD_NONE,
  METHOD_PLAIN,  // a load and a store, of an invocation's own array
  METHOD_NATIVE, // one atomic instruction
  METHOD_SWAP,   // a loop of compare-and-swap on the bits
  METHOD_HALVES, // a long as two words, with a carry
  METHOD_RELAY,  // 64 bits through a record that a 32-bit swap installs
} UpdateMethod;

// What the buffers of a run decide about a slot. Zeros are the usual form; a program in another is a variant.
typedef struct {
  int pages; // the storage blocks that the buffer is spread over
  int bins;  // the length of the array in which its updates are combined
} SlotForm;

typedef struct Binding {
  Slot slot;
  Slot carrier; // how a buffer's memory is declared: as the slot, or for a cell slot as cells.c moves it
  Route route;
  int unit;              // of a block, a texture or an attribute
  GLenum texture_format; // ROUTE_TEXTURE
  int texel_bytes;
  SlotForm form;
  UpdateMethod method;
  bool is_aliased;                  // read here, and perhaps written through another binding
  bool is_relay;                    // this is the scratch memory of METHOD_RELAY
  struct Binding *states;           // METHOD_RELAY: a uniform, where its states start
  struct Binding *bins, *bins_used; // an array, and a uniform that holds the buffer's length
  const UniformType *uniform;
  size_t value_offset, value_bytes; // of a uniform, in Program.values
  int paced_magnitude;              // of a uniform: see slice.c

  Buffer *buffer;
  int64_t first, count;
} Binding;

// A linked GL program, shared by every Program of the same text.
typedef struct Shader {
  int references;
  GLuint name;
  char *text;
  GLint *locations;           // by slot; NULL until the first run
  char *uploaded;             // the uniform values that GL holds
  int short_runs;             // that were dispatched, for want of `as_vertices`
  struct Shader *as_vertices; // a vertex stage alone: the same cells, or the points' footprints; or NULL
} Shader;

// Uniforms that follow the described slots in every program.
enum { BUILTIN_RANGE, BUILTIN_GUARD, BUILTIN_COUNT };

struct Program {
  int references;
  Arena arena;
  ProgramKind kind;
  const char *label;
  int group_size, cell_width;
  bool records_footprints; // see occlusion.c
  int vertex_run_steps;    // up to this many invocations, a run is too short to hand to other threads
  int most_groups;         // in one dispatch
  bool has_loops;          // in the described sources
  bool retries;            // some update has a loop
  bool may_combine;        // some slot is only updated
  int cost;                // of the described sources
  Shader *shader;

  ProgramDesc desc; // a copy, less the lines' origins
  Program *variants, *next_variant;
  int64_t cells_run;                  // as far as combine.c counts
  int64_t extent;                     // see program_set_extent
  double seconds_per_cell, run_began; // 0 until a run has been timed

  // The described slots, those that this layer adds for its own use, then the built-in uniforms.
  Binding *bindings;
  int described_count, binding_capacity;
  int slot_count;               // less the built-in uniforms
  Binding *relay, *record_mask; // NULL unless some array has METHOD_RELAY
  Binding *turns;               // the steps for each invocation; NULL unless updates are combined
  char *values;
  size_t value_bytes;

  int fault_unit; // -1 if nothing can go wrong
  const char **faults;
  int user_fault_count, library_fault_count;
  bool awaits_faults;
};

// One stage's complete text, and where the described sources start in it.
typedef struct {
  GLenum type;
  Text text;
  struct {
    const Source *source;
    int first_line;
  } parts[2];
} StageText;

static inline bool slot_is_cell(const Slot *slot) { return slot->kind == SLOT_CELL_IN || slot->kind == SLOT_CELL_OUT; }
static inline bool slot_is_written(const Slot *slot) {
  return slot->kind == SLOT_WRITE || slot->kind == SLOT_CELL_OUT || slot->kind == SLOT_SHARED;
}
static inline int slot_load_bytes(const Slot *slot) { return slot->type->bytes * (slot->quads ? 4 : 1); }
static inline bool binding_has_buffer(const Binding *binding) {
  return binding->slot.kind != SLOT_UNIFORM && binding->slot.kind != SLOT_SHARED;
}
static inline bool binding_retries(const Binding *binding) {
  return binding->method == METHOD_SWAP || binding->method == METHOD_RELAY;
}
static inline int64_t binding_bytes(const Binding *binding) { return binding->count * binding->buffer->type->bytes; }
static inline Binding *bindings_end(const Program *program) { return program->bindings + program->slot_count; }

// program.c
// `forms` has one for each binding, or is NULL.
Program *program_create_in_forms(const ProgramDesc *desc, const SlotForm *forms);
Binding *program_add_slot(Program *program, Slot slot, Route route);
// Adds the uniform `int OWNER_PURPOSE`.
Binding *program_add_int(Program *program, const char *owner, const char *purpose);
void binding_set_int(Program *program, const Binding *binding, int64_t value);

// variant.c: each gives the program to run with the buffers that are bound, which may be the same one. NULL on failure.
Program *variant_for_updates(Program *program, int64_t cells);
// Cell slots are to reach `cells` elements.
Program *variant_for_sizes(Program *program, int64_t cells);

// cells.c
// Whether a driver that takes a cell's input for constant could load it after an output has overwritten it.
bool cells_may_load_late(const Program *program);
Slot cell_carrier(Program *program, const Slot *slot);
void cells_append_step(Text *text, const Program *program);

// route.c
bool slots_route(Program *program);
// The most bytes of a buffer that the binding can reach.
int64_t binding_reach(const Binding *binding);
int64_t slot_page_bytes(const Slot *slot);

// declare.c
void slot_declare(Text *text, const Binding *binding, GLenum stage);
// $T is an element's type, $S a component's, and $M that of the words that the array is declared as. $W is word `c` of
// element `i`. $F makes a component of `word`, and $P a word of `part`.
Fields array_fields(const Binding *array);
// Defines a function whose body runs on the page that holds element `i`.
void array_define(Text *text, const Binding *array, const Fields *fields, const char *head, const char *body);

// update.c
UpdateMethod update_method(const Slot *slot, Route route);
bool update_is_checked(const Slot *slot, Update update);
void updates_append_extensions(Text *text, const Program *program);
void updates_define(Text *text, const Binding *array);

// relay.c
void relay_add_slots(Program *program);
// NULL on failure.
Buffer *relay_bind(Program *program, int64_t groups);
void relay_release(Buffer *scratch);

// combine.c
// Sets `bins` in the forms of the slots that gain from them in this run. False if there are none.
bool bins_choose(Program *program, int64_t cells, SlotForm *forms);
void bins_add_slots(Program *program);
void bins_define(Text *text, const Binding *binding);
void bins_append_main(Text *text, const Program *program);
// Sets the uniforms for a range of cells, and returns the steps that each invocation takes.
int64_t bins_start(Program *program, int64_t cells);

// slice.c
typedef struct {
  Program *program;
  int64_t next; // groups in the next slice
  int64_t groups, done, unpaced;
  int64_t first, cells, total; // `total` is 0 for a run that is not waited for
  double began, ended;
} Slicing;
Slicing slicing_begin(Program *program, int64_t first, int64_t count, int64_t groups);
// Call after each dispatch. Fails if the user has asked to stop.
bool slicing_wait(Slicing *slicing, int64_t groups);

// assemble.c: writes a whole stage.
bool source_can_fault(const Source *source);
bool program_can_fault(const Program *program);
void stage_assemble(StageText *stage, const Program *program, const ProgramDesc *desc);

// shader.c
Shader *shader_acquire(const StageText *stages, int stage_count, const char *label);
void shader_release(void *shader);
// Compiles `as_vertices`: the first stage's text, with GH_AS_VERTICES defined.
bool shader_add_vertex_form(Shader *shader, const char *label);

// draw.c: runs the program in use as a vertex stage, drawing nothing.
void draw_invocations(const Program *program, int64_t count);

// occlusion.c
enum { FOOTPRINT_UNIT = 7 };
bool occlusion_pays(const Draw *draw, Grid target);
// Makes the draw one by indices, of the points that can show. Release its `indices` afterwards, on failure too.
bool occlusion_sift(Program *program, Draw *draw, Grid target);

// reflect.c: finds a whole shader's slots.
bool slots_reflect(Program *program);

// launch.c: makes the program current with its uniforms and buffers, after the barriers that they need.
// Cell slots are bound from `first_cell` on.
bool program_prepare(Program *program, Shader *shader, int64_t first_cell, int64_t cell_count);
