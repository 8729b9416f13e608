#include "device/fault.h"

#include "base/memory.h"
#include "device/transfer.h"

// Past any of these limits the faults are fetched early, to be raised when they would have been.
enum { MOST_RUNS = 4096, MOST_PROGRAMS = 256, MOST_UNSETTLED = 16 * MOST_RUNS };

// As the block gh_faults in shaders/faults.glsl.
typedef struct {
  int32_t sites[MOST_RUNS]; // 0 for a run that met no fault
  FaultValues values[MOST_RUNS];
} Records;

uint64_t faults_interruptions;

static Storage *record_storage;
static bool records_are_clear;

// The runs since the last fetch that can fault.
static struct {
  FaultMessages *messages;
  Taint *taint;
} runs[MOST_RUNS];
static int run_count, program_count;

static Taint *unreported; // the first faulty run since the last report

bool faults_make_room(void) {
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

int faults_add_run(FaultMessages *messages, Taint **taint) {
  if (!(records_are_clear || clear_records()) || !taint_add_run(taint)) return -1;
  messages->references++;
  program_count += !messages->are_awaited;
  messages->are_awaited = true;
  runs[run_count].messages = messages;
  runs[run_count].taint = *taint;
  return run_count++;
}

void faults_bind(int unit) {
  storage_bind_block(record_storage, unit, 0, sizeof(Records));
  barrier_note(&record_storage->usage, true);
}

bool faults_pass(Taint **to, Taint *from) {
  faults_interruptions++;
  return !from || (faults_make_room() && taint_join(to, from));
}

// Blames each faulty run from `first` on. Their values take a second wait, which clean runs never pay.
static bool blame_runs(const int32_t *sites, int first) {
  size_t bytes = (size_t)(run_count - first) * sizeof(FaultValues);
  Download values = {record_storage, offsetof(Records, values) + (size_t)first * sizeof(FaultValues), bytes,
                     memory_resize(NULL, bytes)};
  bool ok = values.data && transfer_down(&values, 1);
  for (int run = first; ok && run < run_count; run++) {
    if (sites[run] == 0) continue;
    fault_describe(runs[run].messages, sites[run], (const FaultValues *)values.data + (run - first));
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
    runs[run].messages->are_awaited = false;
    fault_messages_release(runs[run].messages);
  }
  run_count = program_count = 0;
  faults_interruptions++;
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
