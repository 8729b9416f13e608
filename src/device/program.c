#include "device/program.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "device/assemble.h"
#include "device/combine.h"
#include "device/device.h"
#include "device/linked.h"
#include "device/profile.h"
#include "device/reflect.h"
#include "device/relay.h"
#include "device/route.h"
#include "device/update.h"

static const Slot builtin_slots[BUILTIN_COUNT] = {
    [BUILTIN_RANGE] = {.name = "gh_range", .glsl_type = "ivec4"},
    [BUILTIN_GUARD] = {.name = "gh_guard", .glsl_type = "ivec2"},
};

static const char *keep(Program *program, const char *string) {
  return string ? arena_printf(&program->arena, "%s", string) : NULL;
}

static void keep_source(Program *program, Source *source) {
  source->text = keep(program, source->text);
  source->origin_count = 0;
}

static bool keep_code(Program *program, Code *code) {
  Slot *slots = arena_allocate(&program->arena, (size_t)code->slot_count * sizeof *slots);
  if (!slots) return false;
  for (int i = 0; i < code->slot_count; i++) {
    slots[i] = code->slots[i];
    slots[i].name = keep(program, slots[i].name);
    slots[i].label = keep(program, slots[i].label);
    slots[i].glsl_type = keep(program, slots[i].glsl_type);
  }
  code->slots = slots;
  keep_source(program, &code->source);
  return true;
}

static bool keep_desc(Program *program, const ProgramDesc *original) {
  ProgramDesc *desc = &program->desc;
  *desc = *original;
  desc->label = program->label = keep(program, desc->label ? desc->label : "a program");
  desc->version = keep(program, desc->version);
  desc->directives = keep(program, desc->directives);
  program->messages = desc->label ? fault_messages_create(desc, desc->label) : NULL;
  if (!program->messages) return false;
  desc->user.faults = program->messages->texts;
  desc->library.faults = program->messages->texts + desc->user.fault_count;
  keep_source(program, &desc->fragment);
  return keep_code(program, &desc->user) && keep_code(program, &desc->library) && !program->arena.failed;
}

static bool add_slots(Program *program, const SlotForm *forms) {
  enum { MOST_FOR_EACH_SLOT = 5, MOST_FOR_A_PROGRAM = 3 }; // itself, and what combine.c and relay.c add
  const Code *library = &program->desc.library, *user = &program->desc.user;
  program->described_count = library->slot_count + user->slot_count;
  program->binding_capacity = program->described_count * MOST_FOR_EACH_SLOT + MOST_FOR_A_PROGRAM + BUILTIN_COUNT;
  program->bindings = arena_allocate(&program->arena, (size_t)program->binding_capacity * sizeof(Binding));
  if (!program->bindings) return false;
  for (int i = 0; forms && i < program->binding_capacity; i++) program->bindings[i].form = forms[i];
  for (int i = 0; i < program->described_count; i++) {
    Slot slot = i < library->slot_count ? library->slots[i] : user->slots[i - library->slot_count];
    // slots_route may find a buffer a better way.
    program_add_slot(program, slot,
                     slot.kind == SLOT_UNIFORM  ? ROUTE_UNIFORM
                     : slot.kind == SLOT_SHARED ? ROUTE_SHARED
                                                : ROUTE_BLOCK);
    program->may_combine |= slot.only_updated && program->kind == PROGRAM_CELLS && !forms;
  }
  bins_add_slots(program);
  if (!program->arena.failed) relay_add_slots(program);
  return !program->arena.failed;
}

static bool check_int64(const Program *program) {
  const ProgramDesc *desc = &program->desc;
  bool is_needed = desc->user.source.needs_int64 || desc->library.source.needs_int64 || desc->fragment.needs_int64;
  for (const Binding *binding = program->bindings; binding < bindings_end(program); binding++) {
    is_needed |= binding->slot.type == TYPE_LONG || update_is_checked(&binding->slot, UPDATE_ADD);
  }
  return !is_needed || device_info()->int64 ||
         fail("%s needs 64-bit integers (GL_ARB_gpu_shader_int64), which %s lacks", program->label,
              device_info()->renderer);
}

static bool lay_out_values(Program *program) {
  bool copies = device_tuning()->copies_uniforms && (program->kind == PROGRAM_CELLS || program->kind == PROGRAM_GROUPS);
  for (int i = 0; i < program->slot_count + BUILTIN_COUNT; i++) {
    Binding *binding = &program->bindings[i];
    if (i >= program->slot_count) binding->slot = builtin_slots[i - program->slot_count];
    if (binding->slot.kind != SLOT_UNIFORM) continue;
    binding->uniform = uniform_type_named(binding->slot.glsl_type);
    if (!binding->uniform) return fail("a uniform cannot have the type %s", binding->slot.glsl_type);
    binding->slot.glsl_type = binding->uniform->glsl;
    binding->carrier = binding->slot;
    if (copies && i < program->slot_count && !binding->slot.count)
      binding->carrier.name = arena_printf(&program->arena, "gh_uniform_%d", i);
    binding->value_offset = program->value_bytes;
    binding->value_bytes = uniform_bytes(binding->uniform) * (size_t)MAX(binding->slot.count, 1);
    program->value_bytes += roundup(binding->value_bytes, sizeof(double));
  }
  program->values = arena_allocate(&program->arena, program->value_bytes);
  return !program->arena.failed;
}

// Sixteen bytes fill the widest move. A GPU's neighbours should touch neighbouring bytes of every buffer, while
// llvmpipe pays mostly for its stores.
static bool suits_byte_steps(const Program *program) {
  bool stores_bytes = false;
  for (const Binding *binding = program->bindings; binding < bindings_end(program); binding++) {
    const Slot *slot = &binding->slot;
    int most_bytes = slot->kind == SLOT_CELL_IN && device_tuning()->widens_vector_cells ? 4 : 1;
    if (slot_is_cell(slot) && slot->type->bytes > most_bytes) return false;
    stores_bytes |= slot->kind == SLOT_CELL_OUT;
  }
  return stores_bytes && !program->turns && !program->has_loops && program->cost <= MOST_COST_OF_BYTE_STEPS;
}

// llvmpipe takes as long to start eight invocations as to run a light step on them. The steps of one invocation share
// the driver's allowance of loop turns, and cells that ask for an invocation each get one.
static void choose_looping(Program *program, const ProgramDesc *desc, const Source *whole) {
  enum { STEPS_WITHOUT_LOOPS = 1024 };
  bool is_free = desc->kind == PROGRAM_CELLS && !desc->group_size && desc->cell_width != 1 && !program->turns;
  if (!(is_free || desc->is_brief) || !source_suits_wide_steps(whole)) return;
  program->looping_lanes = device_tuning()->looping_lanes;
  if (program->looping_lanes && is_free && !program->has_loops) program->group_size = STEPS_WITHOUT_LOOPS;
}

// About as many steps of this cost as one thread runs in twice the time that waking the others takes.
static int quick_steps(int cost) { return MIN(MAX(3000000 / MAX(cost, 1), 4096), 16384); }

static void choose_geometry(Program *program, const ProgramDesc *desc) {
  const Source *user = &desc->user.source, *library = &desc->library.source;
  const Tuning *tuning = device_tuning();
  Source whole = {.loops = user->loops || library->loops || program->retries, .cost = user->cost + library->cost};
  program->cost = whole.cost;
  program->has_loops = user->loops || library->loops || user->has_bounded_loops || library->has_bounded_loops;
  // Long-running cells go in small groups, so that a few hundred of them still spread over the cores.
  program->group_size = program->turns     ? tuning->bin_group_size
                        : desc->group_size ? desc->group_size
                        : whole.loops      ? 64
                                           : 256;
  program->cell_width = desc->cell_width;
  choose_looping(program, desc, &whole);
  if ((desc->kind == PROGRAM_CELLS || desc->is_independent) && tuning->runs_short_as_vertices && !program->turns) {
    // One group would get one thread in any case.
    bool is_quick = desc->kind == PROGRAM_CELLS && !whole.loops && !program->has_loops;
    program->vertex_run_steps = is_quick ? quick_steps(whole.cost) : program->group_size;
  }
  if (desc->kind != PROGRAM_CELLS || desc->cell_width) return;
  program->cell_width = 1;
  // Only the flush of combined updates retries.
  if (program->turns) whole.loops = user->loops || library->loops;
  if (!source_suits_wide_steps(&whole)) return;
  for (int i = 0; i < program->slot_count; i++) {
    const Slot *slot = &program->bindings[i].slot;
    if (slot_is_cell(slot) && (tuning->widens_vector_cells || slot->type->components == 1)) program->cell_width = 4;
  }
  // A large matrix fills the widest loads by itself.
  for (int i = 0; i < program->slot_count; i++) {
    const Slot *slot = &program->bindings[i].slot;
    if (slot_is_cell(slot) && slot->type->order > 2) program->cell_width = 1;
  }
  if (suits_byte_steps(program)) program->cell_width = 16;
}

static bool compile(Program *program, const ProgramDesc *desc) {
  bool draws = desc->kind == PROGRAM_DRAW;
  StageText stages[] = {{.type = draws ? GL_VERTEX_SHADER : GL_COMPUTE_SHADER}, {.type = GL_FRAGMENT_SHADER}};
  int stage_count = draws ? 2 : 1;
  for (int i = 0; i < stage_count; i++) stage_assemble(&stages[i], program, desc);
  double started = clock_seconds();
  program->shader = shader_acquire(stages, stage_count, program->label);
  profile_compiled(program->label, clock_seconds() - started);
  for (int i = 0; i < stage_count; i++) text_free(&stages[i].text);
  return program->shader != NULL;
}

static bool build(Program *program, const ProgramDesc *desc, const SlotForm *forms) {
  program->most_groups = device_info()->groups[0];
  if (!keep_desc(program, desc) || !add_slots(program, forms) || !check_int64(program)) return false;
  program->fault_unit = program_can_fault(program) || source_can_fault(&desc->fragment) ? 0 : -1;
  if (desc->kind == PROGRAM_WHOLE) {
    if (!compile(program, desc) || !slots_reflect(program)) return false;
    program->described_count = program->slot_count;
    return lay_out_values(program);
  }
  choose_geometry(program, desc);
  program->numbers_primitives = desc->numbers_primitives;
  program->records_footprints = desc->is_opaque && !source_can_fault(&desc->fragment) &&
                                device_tuning()->sifts_points && program->slot_count < device_info()->texture_units;
  return lay_out_values(program) && slots_route(program) && compile(program, desc);
}

Program *program_create(const ProgramDesc *desc) { return program_create_in_forms(desc, NULL); }

Program *program_create_in_forms(const ProgramDesc *desc, const SlotForm *forms) {
  Program *program = device_open() ? memory_zeroed(sizeof *program) : NULL;
  if (!program) return NULL;
  program->kind = desc->kind;
  if (build(program, desc, forms)) return program;
  program_release(program);
  return NULL;
}

void program_release(void *program) {
  Program *self = program;
  if (!self) return;
  program_release(self->variants);
  program_release(self->next_variant);
  shader_release(self->shader);
  fault_messages_release(self->messages);
  arena_free(&self->arena);
  free(self);
}

const char *program_glsl(const Program *program) { return program->shader->text; }

int program_slot_count(const Program *program) { return program->described_count; }

const Slot *program_slot(const Program *program, int slot) { return &program->bindings[slot].slot; }

void program_set(Program *program, int slot, const void *value) {
  const Binding *binding = &program->bindings[slot];
  memcpy(program->values + binding->value_offset, value, binding->value_bytes);
}

void program_set_int(Program *program, int slot, int32_t value) { program_set(program, slot, &value); }

// For 0 <= n < 2^31, n / d is the high half of 2n * ceil(2^(31+s) / d), shifted right by s = ceil(log2 d).
Divisor divisor_of(int32_t divisor) {
  uint64_t d = (uint64_t)MAX(divisor, 1);
  uint32_t shift = d == 1 ? 0 : 64 - (uint32_t)__builtin_clzll(d - 1);
  return (Divisor){(uint32_t)(((UINT64_C(1) << (31 + shift)) + d - 1) / d), shift};
}

void program_set_divisor(Program *program, int slot, int32_t divisor) {
  program_set(program, slot, (Divisor[]){divisor_of(divisor)});
}

void program_bind(Program *program, int slot, Buffer *buffer) {
  program_bind_range(program, slot, buffer, 0, buffer->size);
}

void program_bind_range(Program *program, int slot, Buffer *buffer, int64_t first, int64_t count) {
  binding_attach(&program->bindings[slot], buffer, first, count);
}
