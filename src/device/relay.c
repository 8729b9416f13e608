#include "device/relay.h"

#include <sys/param.h>

#include "device/fault.h"
#include "device/info.h"
#include "device/linked.h"
#include "device/storage.h"

enum {
  RECORD_WORDS = 3,
  WORDS_WORTH_AN_INVOCATION = 16,
  LLVMPIPE_MOST_THREADS = 32,
  MOST_LANES_IN_A_THREAD = 16,
  MOST_SHARED_STATES = 1 << 20
};

// A run leaves every record free and every state even, which is as good as zeros to a run of the same layout.
static struct {
  uint64_t lease;
  int64_t words, records;
  Taint *taint;
} left;

static bool is_as_left(const Buffer *scratch, int64_t records) {
  if (scratch->storage->previous_lease != left.lease || scratch->size != left.words || records != left.records)
    return false;
  // A loop that the driver cut short may have left anything.
  return !device_info()->caps_loops || (faults_fetch(NULL) && taint_check(left.taint));
}

void relay_add_slots(Program *program) {
  int64_t shared_states = 0;
  for (Binding *array = program->bindings, *end = bindings_end(program); array < end; array++) {
    if (array->method != METHOD_RELAY) continue;
    if (!program->relay) {
      Slot words = {"gh_relay", SLOT_WRITE, TYPE_UINT, .coherent = true,
                    .fetches = 1U << UPDATE_ADD | 1U << UPDATE_SET};
      program->relay = program_add_slot(program, words, ROUTE_BLOCK);
      program->relay->is_relay = true;
      program->record_mask = program_add_int(program, "gh_record", "mask");
    }
    array->states = program_add_int(program, array->slot.name, "states");
    if (array->route == ROUTE_SHARED) shared_states += (int64_t)array->slot.count * array->slot.type->components;
  }
  // A group's states are those of its place in the dispatch.
  if (shared_states) program->most_groups = (int)MIN(program->most_groups, MAX(MOST_SHARED_STATES / shared_states, 1));
}

Buffer *relay_bind(Program *program, int64_t groups) {
  groups = MIN(groups, program->most_groups);
  // An invocation has its own record, and may have taken another from home. Half stay free, so one is soon found.
  // LP_NUM_THREADS may ask for more threads than there are cores.
  int threads = device_info()->threads ? MAX(device_info()->threads, LLVMPIPE_MOST_THREADS) : 0;
  int64_t most_running = threads ? threads * MOST_LANES_IN_A_THREAD : 2 * device_tuning()->busy_invocations;
  int64_t running = MIN(groups * program->group_size, most_running), records = 4;
  while (records < 4 * running) records *= 2;
  binding_set_int(program, program->record_mask, records - 1);
  int64_t words = 1 + RECORD_WORDS * records;
  for (const Binding *array = program->bindings; array < bindings_end(program); array++) {
    if (array->method != METHOD_RELAY) continue;
    binding_set_int(program, array->states, words);
    words += array->route == ROUTE_SHARED ? groups * array->slot.count * array->slot.type->components
                                          : binding_bytes(array) / array->slot.type->component->bytes;
  }
  Buffer *scratch = buffer_create(TYPE_UINT, shape_flat(words));
  bool is_sparse = words > WORDS_WORTH_AN_INVOCATION * groups * program->group_size;
  if (scratch && ((is_sparse && is_as_left(scratch, records)) || buffer_fill(scratch, &(uint32_t){0}))) {
    left.records = records;
    binding_attach(program->relay, scratch, 0, words);
    return scratch;
  }
  buffer_release(scratch);
  return NULL;
}

void relay_release(Buffer *scratch) {
  left.lease = scratch->storage->lease;
  left.words = scratch->size;
  taint_assign(&left.taint, scratch->taint);
  buffer_release(scratch);
}
