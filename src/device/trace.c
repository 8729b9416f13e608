#include "device/trace.h"

#include <string.h>

#include "base/memory.h"
#include "device/fault.h"
#include "device/program.h"

static Taint *latest; // of the last dispatch or draw

// What the last run was given. If it is run again just so, with nothing done between, it either meets the same faults
// or builds on its own results. The two can then share a record, which spares the driver a change of uniform.
static struct {
  const FaultMessages *messages; // name the program, and outlive it until a fetch; NULL after any other run
  uint64_t interruptions;
  char values[1024];
  struct {
    uint64_t version;
    int64_t first, count;
  } buffers[2 * MAX_UNITS];
} last;

static void remember(const Program *program) {
  if (program->kind == PROGRAM_DRAW || program->value_bytes > sizeof last.values) return;
  if (program->slot_count > COUNT_OF(last.buffers)) return;
  last.messages = program->messages;
  last.interruptions = faults_interruptions;
  memcpy(last.values, program->values, program->value_bytes);
  for (int i = 0; i < program->slot_count; i++) {
    const Binding *binding = &program->bindings[i];
    if (!binding_has_buffer(binding)) continue;
    last.buffers[i].version = binding->buffer->version;
    last.buffers[i].first = binding->first;
    last.buffers[i].count = binding->count;
  }
}

static bool repeats_last(const Program *program) {
  bool same = program->messages == last.messages && last.interruptions == faults_interruptions &&
              memcmp(last.values, program->values, program->value_bytes) == 0;
  for (int i = 0; same && i < program->slot_count; i++) {
    const Binding *binding = &program->bindings[i];
    same = !binding_has_buffer(binding) ||
           (binding->buffer->version == last.buffers[i].version && binding->first == last.buffers[i].first &&
            binding->count == last.buffers[i].count);
  }
  return same;
}

static bool start_record(Program *program) {
  if (!faults_make_room()) return false;
  taint_assign(&latest, NULL);
  for (const Binding *binding = program->bindings; binding < program->bindings + program->slot_count; binding++) {
    if (binding_has_buffer(binding) && !taint_join(&latest, binding->buffer->taint)) return false;
  }
  if (program->fault_unit < 0) return true;
  int record = faults_add_run(program->messages, &latest);
  program_set(program, program->slot_count + BUILTIN_GUARD, (int32_t[]){record, 2});
  return record >= 0;
}

bool trace_run(Program *program) {
  bool repeats = repeats_last(program);
  last.messages = NULL;
  if (!repeats && !start_record(program)) return false;
  const Binding *end = program->bindings + program->slot_count;
  for (const Binding *binding = program->bindings; latest && binding < end; binding++) {
    if (binding_has_buffer(binding) && slot_is_written(&binding->slot)) taint_assign(&binding->buffer->taint, latest);
  }
  return true;
}

void trace_bind_faults(const Program *program) {
  remember(program);
  faults_bind(program->fault_unit);
}

void trace_forget_outputs(const Program *program) {
  const Binding *first = program->bindings, *end = first + program->slot_count;
  for (const Binding *output = first; output < end; output++) {
    if (output->slot.kind != SLOT_CELL_OUT || !output->buffer->taint) continue;
    bool keeps_old = false;
    for (const Binding *other = first; other < end; other++) {
      keeps_old |= binding_has_buffer(other) && other->buffer == output->buffer && other != output;
    }
    if (!keeps_old) buffer_clear_taint(output->buffer);
  }
}

bool trace_input(const Buffer *buffer) { return !buffer || taint_join(&latest, buffer->taint); }

bool trace_output(Taint **taint) { return taint_join(taint, latest); }
