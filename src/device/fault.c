#include "device/fault.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "device/linked.h"
#include "device/transfer.h"

// Past any of these limits the faults are fetched early, to be raised when they would have been.
enum { MOST_RUNS = 4096, MOST_PROGRAMS = 256, MOST_UNSETTLED = 16 * MOST_RUNS, SITE_LOOP_CUT = 0x7FFFFF };

typedef struct {
  int32_t words[8];
} Values;

// As the block gh_faults in shaders/faults.glsl.
typedef struct {
  int32_t sites[MOST_RUNS]; // 0 for a run that met no fault
  Values values[MOST_RUNS];
} Records;

static Storage *record_storage;
static bool records_are_clear;

// The runs since the last fetch that can fault. Their programs are kept for the messages.
static struct {
  Program *program;
  Taint *taint;
} runs[MOST_RUNS];
static int run_count, program_count;

static Taint *latest;     // of the last dispatch or draw
static Taint *unreported; // the first faulty run since the last report

// What the last run was given. If it is run again just so, with nothing done between, it either meets the same faults
// or builds on its own results. The two can then share a record, which spares the driver a change of uniform.
static struct {
  const Program *program; // NULL once anything else has been done
  char values[1024];
  struct {
    uint64_t version;
    int64_t first, count;
  } buffers[2 * MAX_UNITS];
} last;

static void remember(const Program *program) {
  if (program->kind == PROGRAM_DRAW || program->value_bytes > sizeof last.values) return;
  if (program->slot_count > COUNT_OF(last.buffers)) return;
  last.program = program;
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
  bool same = program == last.program && memcmp(last.values, program->values, program->value_bytes) == 0;
  for (int i = 0; same && i < program->slot_count; i++) {
    const Binding *binding = &program->bindings[i];
    same = !binding_has_buffer(binding) ||
           (binding->buffer->version == last.buffers[i].version && binding->first == last.buffers[i].first &&
            binding->count == last.buffers[i].count);
  }
  return same;
}

static bool make_room(void) {
  return (run_count < MOST_RUNS && program_count < MOST_PROGRAMS && taints_unsettled() < MOST_UNSETTLED) ||
         faults_fetch(NULL);
}

static bool clear_records(void) {
  if (!record_storage) record_storage = storage_acquire(sizeof(Records));
  records_are_clear = record_storage && transfer_fill(record_storage, offsetof(Records, values), "", 1);
  // Runs do not wait for each other's records, so none would place this barrier.
  if (records_are_clear) barrier_before(&record_storage->usage, true);
  return records_are_clear;
}

static bool add_run(Program *program) {
  if (!(records_are_clear || clear_records()) || !taint_add_run(&latest)) return false;
  program_set(program, program->slot_count + BUILTIN_GUARD, (int32_t[]){run_count, 2});
  runs[run_count].program = program_retain(program);
  runs[run_count++].taint = latest;
  program_count += !program->awaits_faults;
  program->awaits_faults = true;
  return true;
}

static bool trace_run(Program *program) {
  if (!make_room()) return false;
  taint_assign(&latest, NULL);
  for (const Binding *binding = program->bindings; binding < program->bindings + program->slot_count; binding++) {
    if (binding_has_buffer(binding) && !taint_join(&latest, binding->buffer->taint)) return false;
  }
  return program->fault_unit < 0 || add_run(program);
}

bool faults_expect(Program *program) {
  bool repeats = repeats_last(program);
  last.program = NULL;
  if (!repeats && !trace_run(program)) return false;
  const Binding *end = program->bindings + program->slot_count;
  for (const Binding *binding = program->bindings; latest && binding < end; binding++) {
    if (binding_has_buffer(binding) && slot_is_written(&binding->slot)) taint_assign(&binding->buffer->taint, latest);
  }
  return true;
}

void faults_bind(int unit) {
  remember(runs[run_count - 1].program);
  storage_bind_block(record_storage, unit, 0, sizeof(Records));
  barrier_note(&record_storage->usage, true);
}

void faults_forget_outputs(const Program *program) {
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

bool faults_note_draw(const Draw *draw) {
  bool ok = !draw->indices || taint_join(&latest, draw->indices->taint);
  ok = ok && (!draw->command || taint_join(&latest, draw->command->taint));
  for (int i = 0; ok && i < draw->output_count; i++) ok = taint_join(&draw->outputs[i]->taint, latest);
  return ok && (draw->output_count > 0 || taint_join(&draw->canvas->taint, latest));
}

bool faults_pass(Taint **to, Taint *from) {
  last.program = NULL;
  return !from || (make_room() && taint_join(to, from));
}

void fault_append_literal(Text *message, const char *words) {
  for (const char *brace; (brace = strchr(words, '{')); words = brace + 1) {
    text_printf(message, "%.*s{{", (int)(brace - words), words);
  }
  text_append(message, words);
}

// `placeholder` points at the digit that follows a brace.
static void append_value(Text *message, const char *placeholder, const Values *values) {
  union {
    int32_t words[2];
    int64_t as_long;
    float as_float;
    double as_double;
  } value = {{values->words[(placeholder[0] - '0') & 7], values->words[(placeholder[0] - '0' + 1) & 7]}};
  switch (placeholder[1] == ':' ? placeholder[2] : 'i') {
  case 'l': text_printf(message, "%" PRId64, value.as_long); break;
  case 'f': text_printf(message, "%.9g", value.as_float); break;
  case 'd': text_printf(message, "%.17g", value.as_double); break;
  default: text_printf(message, "%d", value.words[0]); break;
  }
}

static void describe(const Program *program, int site, const Values *values) {
  error_set("a kernel met a fault");
  if (site == SITE_LOOP_CUT) {
    error_set("%s: the driver cut a loop short. llvmpipe before Mesa 25 allows 65,535 turns in total for each run of a "
              "kernel: spread the loop over more cells or several runs, or use a newer Mesa or a GPU",
              program->label);
    error_set_code(ERROR_LOOP_CUT);
    return;
  }
  if (site > program->user_fault_count || site < -program->library_fault_count) return;
  Text message = {0};
  const char *c = program->faults[site > 0 ? site - 1 : program->user_fault_count - site - 1];
  for (; *c; c++) {
    if (c[0] == '{' && c[1] >= '0' && c[1] <= '7' && strchr(c, '}')) {
      append_value(&message, c + 1, values);
      c = strchr(c, '}');
    } else {
      text_append_bytes(&message, c, 1);
      if (c[0] == '{' && c[1] == '{') c++;
    }
  }
  if (text_string(&message)) error_set("%s", text_string(&message));
  text_free(&message);
}

// Blames each faulty run from `first` on. Their values take a second wait, which clean runs never pay.
static bool blame_runs(const int32_t *sites, int first) {
  size_t bytes = (size_t)(run_count - first) * sizeof(Values);
  Download values = {record_storage, offsetof(Records, values) + (size_t)first * sizeof(Values), bytes,
                     memory_resize(NULL, bytes)};
  bool ok = values.data && transfer_down(&values, 1);
  for (int run = first; ok && run < run_count; run++) {
    if (sites[run] == 0) continue;
    describe(runs[run].program, sites[run], (const Values *)values.data + (run - first));
    taint_blame(runs[run].taint);
    if (!unreported) taint_assign(&unreported, runs[run].taint);
    records_are_clear = false;
  }
  free(values.data);
  return ok;
}

bool faults_are_awaited(void) { return run_count > 0; }

bool faults_fetch(const Download *data) {
  if (run_count == 0) return !data || transfer_down(data, 1);
  static int32_t sites[MOST_RUNS];
  Download downloads[] = {{record_storage, 0, (size_t)run_count * sizeof *sites, sites}, data ? *data : (Download){0}};
  if (!transfer_down(downloads, data ? 2 : 1)) return false;
  int first_faulty = 0;
  while (first_faulty < run_count && sites[first_faulty] == 0) first_faulty++;
  if (first_faulty < run_count && !blame_runs(sites, first_faulty)) return false;
  taints_settle();
  for (int run = 0; run < run_count; run++) {
    runs[run].program->awaits_faults = false;
    program_release(runs[run].program);
  }
  run_count = program_count = 0;
  last.program = NULL;
  return true;
}

bool faults_collect(void) {
  if (run_count > 0 && !faults_fetch(NULL)) return false;
  if (!unreported) return true;
  taint_check(unreported);
  taint_assign(&unreported, NULL);
  return false;
}

bool faults_check(const Taint *taint) { return faults_collect() && (!taint || taint_check(taint)); }
