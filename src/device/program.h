// The one road to the device. gpufor text, Lua kernels and the library all arrive here as a ProgramDesc. This layer
// declares the slots, supplies main(), compiles, caches and binds. dispatch.h and draw.h run the result.
#pragma once

#include "device/buffer.h"
#include "device/desc.h"
#include "device/uniform.h"

typedef struct Program Program;

// The driver compiles a text once, however many programs are made from it.
Program *program_create(const ProgramDesc *desc);
// For variant.c. `forms` has one for each binding, or is NULL.
struct SlotForm;
Program *program_create_in_forms(const ProgramDesc *desc, const struct SlotForm *forms);
// Takes a Program or NULL; untyped, to serve as a Cache's `release`.
void program_release(void *program);

// The complete GLSL; both stages of a PROGRAM_DRAW.
const char *program_glsl(const Program *program);
int program_slot_count(const Program *program);
// Of a PROGRAM_WHOLE's block, `name` is the block's and `label` its only member's, if it has just one. If that is no
// struct, `glsl_type` is its type and `count` its stride in bytes.
const Slot *program_slot(const Program *program, int slot);

// A uniform keeps its value from run to run.
void program_set(Program *program, int slot, const void *value);
void program_set_int(Program *program, int slot, int32_t value);
// A uvec2 that gh_quotient(n, it) divides by, much faster than `/` does.
typedef struct {
  uint32_t multiplier, shift;
} Divisor;
Divisor divisor_of(int32_t divisor);
void program_set_divisor(Program *program, int slot, int32_t divisor);

// A binding holds no reference: bind every buffer slot in each call that runs the program.
void program_bind(Program *program, int slot, Buffer *buffer);
// Index 0 becomes the buffer's element `first`, whose offset must be a multiple of the device's range_alignment
// (any multiple of 256 elements is).
void program_bind_range(Program *program, int slot, Buffer *buffer, int64_t first, int64_t count);
