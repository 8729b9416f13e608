// What a Program is made of, for this folder only.
#pragma once

#include "base/arena.h"
#include "device/buffer.h"
#include "device/fault_messages.h"
#include "device/shader.h"
#include "device/uniform.h"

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
typedef struct SlotForm {
  int pages; // the storage blocks that the buffer is spread over
  int bins;  // the length of the array in which its updates are combined
} SlotForm;

typedef struct Binding {
  Slot slot;
  Slot carrier; // what is declared: the slot itself, a cell slot as cells.c moves it, or a uniform that is copied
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

enum { FOOTPRINT_UNIT = 7 }; // see occlusion.h

// Uniforms that follow the described slots in every program.
enum { BUILTIN_RANGE, BUILTIN_GUARD, BUILTIN_COUNT };

typedef struct Program {
  Arena arena;
  ProgramKind kind;
  const char *label;
  int group_size, cell_width;
  bool numbers_primitives;
  bool records_footprints; // see occlusion.c
  int vertex_run_steps;    // up to this many invocations, a run is too short to hand to other threads
  int looping_lanes;       // the real invocations of a group, if they are fewer than its steps; else 0
  int most_groups;         // in one dispatch
  bool has_loops;          // in the described sources
  bool retries;            // some update has a loop
  bool may_combine;        // some slot is only updated
  int cost;                // of the described sources
  Shader *shader;

  ProgramDesc desc; // a copy, less the lines' origins
  struct Program *variants, *next_variant;
  int64_t cells_run;                  // as far as combine.c counts
  int64_t work;                       // see program_set_work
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
  FaultMessages *messages;
} Program;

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
static inline void binding_attach(Binding *binding, Buffer *buffer, int64_t first, int64_t count) {
  binding->buffer = buffer;
  binding->first = first;
  binding->count = count;
}
static inline int64_t binding_bytes(const Binding *binding) { return binding->count * binding->buffer->type->bytes; }
static inline Binding *bindings_end(const Program *program) { return program->bindings + program->slot_count; }

// The cheapest method that the device has for the slot's type.
UpdateMethod update_method(const Slot *slot, Route route);
Binding *program_add_slot(Program *program, Slot slot, Route route);
// Adds the uniform `int OWNER_PURPOSE`.
Binding *program_add_int(Program *program, const char *owner, const char *purpose);
void binding_set_int(Program *program, const Binding *binding, int64_t value);
