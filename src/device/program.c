#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "device/device.h"
#include "device/linked.h"
#include "device/profile.h"

static const Slot builtin_slots[BUILTIN_COUNT] = {
    [BUILTIN_RANGE] = {.name = "gh_range", .glsl_type = "ivec4"},
    [BUILTIN_GUARD] = {.name = "gh_guard", .glsl_type = "ivec2"},
};

static const char *keep(Program *program, const char *string) {
  return string ? arena_printf(&program->arena, "%s", string) : NULL;
}

static bool copy_slots(Program *program, const ProgramDesc *desc) {
  program->slot_count = desc->library.slot_count + desc->user.slot_count;
  program->bindings = arena_allocate(&program->arena, (program->slot_count + BUILTIN_COUNT) * sizeof(Binding));
  if (!program->bindings) return false;
  for (int i = 0; i < program->slot_count; i++) {
    Slot *slot = &program->bindings[i].slot;
    *slot = i < desc->library.slot_count ? desc->library.slots[i] : desc->user.slots[i - desc->library.slot_count];
    slot->name = keep(program, slot->name);
    slot->label = keep(program, slot->label);
  }
  return !program->arena.failed;
}

static bool copy_faults(Program *program, const ProgramDesc *desc) {
  int user = program->user_fault_count = desc->user.fault_count;
  int library = program->library_fault_count = desc->library.fault_count;
  program->faults = arena_allocate(&program->arena, (user + library) * sizeof(const char *));
  if (!program->faults) return false;
  for (int i = 0; i < user + library; i++) {
    program->faults[i] = keep(program, i < user ? desc->user.faults[i] : desc->library.faults[i - user]);
  }
  return !program->arena.failed;
}

static bool lay_out_values(Program *program) {
  for (int i = 0; i < program->slot_count + BUILTIN_COUNT; i++) {
    Binding *binding = &program->bindings[i];
    if (i >= program->slot_count) binding->slot = builtin_slots[i - program->slot_count];
    if (binding->slot.kind != SLOT_UNIFORM) continue;
    binding->uniform = uniform_type_named(binding->slot.glsl_type);
    if (!binding->uniform) return fail("a uniform cannot have the type %s", binding->slot.glsl_type);
    binding->slot.glsl_type = binding->uniform->glsl;
    binding->value_offset = program->value_bytes;
    binding->value_bytes = uniform_bytes(binding->uniform) * (size_t)MAX(binding->slot.count, 1);
    program->value_bytes += roundup(binding->value_bytes, sizeof(double));
  }
  program->values = arena_allocate(&program->arena, program->value_bytes);
  return program->values != NULL;
}

static size_t text_length(const Source *source) { return source->text ? strlen(source->text) : 0; }

static bool has_loop(const Source *source) {
  return source->text && (strstr(source->text, "for (") || strstr(source->text, "for("));
}

static void choose_geometry(Program *program, const ProgramDesc *desc) {
  bool loops = desc->user.source.loops || desc->library.source.loops;
  // Long-running cells go in small groups, so that a few hundred of them still spread over the cores.
  program->group_size = desc->group_size ? desc->group_size : loops ? 64 : 256;
  program->cell_width = desc->cell_width;
  if ((desc->kind == PROGRAM_CELLS || desc->is_independent) && device_tuning()->runs_short_as_vertices) {
    // One group would get one thread in any case.
    bool is_quick =
        desc->kind == PROGRAM_CELLS && !loops && !has_loop(&desc->user.source) && !has_loop(&desc->library.source);
    program->vertex_run_steps = is_quick ? 4096 : program->group_size;
  }
  if (desc->kind != PROGRAM_CELLS || desc->cell_width) return;
  program->cell_width = 1;
  size_t length = text_length(&desc->user.source) + text_length(&desc->library.source);
  if (loops || length > WIDE_TEXT_LIMIT) return;
  for (int i = 0; i < program->slot_count; i++) {
    const Slot *slot = &program->bindings[i].slot;
    if (slot_is_cell(slot) && (device_tuning()->widens_vector_cells || slot->type->components == 1))
      program->cell_width = 4;
  }
}

static bool compile(Program *program, const ProgramDesc *desc) {
  bool draws = desc->kind == PROGRAM_DRAW;
  Stage stages[] = {{.type = draws ? GL_VERTEX_SHADER : GL_COMPUTE_SHADER}, {.type = GL_FRAGMENT_SHADER}};
  int stage_count = draws ? 2 : 1;
  for (int i = 0; i < stage_count; i++) stage_assemble(&stages[i], program, desc);
  double started = clock_seconds();
  program->shader = shader_acquire(stages, stage_count, program->label);
  profile_compiled(program->label, clock_seconds() - started);
  for (int i = 0; i < stage_count; i++) text_free(&stages[i].text);
  return program->shader != NULL;
}

static bool build(Program *program, const ProgramDesc *desc) {
  program->label = keep(program, desc->label ? desc->label : "a program");
  if (!copy_slots(program, desc) || !copy_faults(program, desc)) return false;
  bool can_fault = source_can_fault(&desc->user.source) || source_can_fault(&desc->library.source) ||
                   source_can_fault(&desc->fragment);
  program->fault_unit = can_fault ? 0 : -1;
  if (desc->kind == PROGRAM_WHOLE) return compile(program, desc) && slots_reflect(program) && lay_out_values(program);
  choose_geometry(program, desc);
  program->records_footprints = desc->is_opaque && !source_can_fault(&desc->fragment) &&
                                device_tuning()->sifts_points && program->slot_count < device_info()->texture_units;
  return lay_out_values(program) && slots_route(program) && compile(program, desc);
}

Program *program_create(const ProgramDesc *desc) {
  Program *program = device_open() ? memory_zeroed(sizeof *program) : NULL;
  if (!program) return NULL;
  program->references = 1;
  program->kind = desc->kind;
  if (build(program, desc)) return program;
  program_release(program);
  return NULL;
}

Program *program_retain(Program *program) {
  program->references++;
  return program;
}

void program_release(void *program) {
  Program *self = program;
  if (!self || --self->references > 0) return;
  shader_release(self->shader);
  arena_free(&self->arena);
  free(self);
}

const char *program_glsl(const Program *program) { return program->shader->text; }

int program_slot_count(const Program *program) { return program->slot_count; }

const Slot *program_slot(const Program *program, int slot) { return &program->bindings[slot].slot; }

void program_set(Program *program, int slot, const void *value) {
  const Binding *binding = &program->bindings[slot];
  memcpy(program->values + binding->value_offset, value, binding->value_bytes);
}

void program_set_int(Program *program, int slot, int32_t value) { program_set(program, slot, &value); }

// For 0 <= n < 2^31, n / d is the high half of 2n * ceil(2^(31+s) / d), shifted right by s = ceil(log2 d).
void program_set_divisor(Program *program, int slot, int32_t divisor) {
  uint64_t d = (uint64_t)MAX(divisor, 1);
  uint32_t shift = d == 1 ? 0 : 64 - (uint32_t)__builtin_clzll(d - 1);
  program_set(program, slot, (uint32_t[]){(uint32_t)(((UINT64_C(1) << (31 + shift)) + d - 1) / d), shift});
}

void program_bind(Program *program, int slot, Buffer *buffer) {
  program_bind_range(program, slot, buffer, 0, buffer->size);
}

void program_bind_range(Program *program, int slot, Buffer *buffer, int64_t first, int64_t count) {
  Binding *binding = &program->bindings[slot];
  binding->buffer = buffer;
  binding->first = first;
  binding->count = count;
}
