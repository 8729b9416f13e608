#include "device/fault.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "device/linked.h"
#include "device/storage.h"

// As the block gh_faults in shaders/faults.glsl.
typedef struct {
  int32_t values[8];
  int32_t claim; // the site times 256, plus the position among the suspects
} Record;

enum { SITE_LOOP_CUT = 0x7FFFFF };

static Storage *record_storage;
static Program *suspects[256];
static int suspect_count;

static void clear_record(void) { storage_upload(record_storage, 0, sizeof(Record), &(Record){0}); }

bool faults_expect(Program *program) {
  if (program->awaits_faults) return true;
  if (!record_storage) {
    record_storage = storage_acquire(sizeof(Record));
    if (!record_storage) return false;
    clear_record();
  }
  if (suspect_count == COUNT_OF(suspects) && !faults_collect()) return false;
  program_set(program, program->slot_count + BUILTIN_GUARD, (int32_t[]){suspect_count, 2});
  suspects[suspect_count++] = program_retain(program);
  program->awaits_faults = true;
  return true;
}

void faults_bind(int unit) {
  storage_bind_block(record_storage, unit, 0, STORAGE_GRAIN);
  barrier_note(&record_storage->usage, true);
}

// `placeholder` points at the digit that follows a brace.
static void append_value(Text *message, const char *placeholder, const Record *record) {
  union {
    int32_t words[2];
    int64_t as_long;
    float as_float;
    double as_double;
  } value = {{record->values[(placeholder[0] - '0') & 7], record->values[(placeholder[0] - '0' + 1) & 7]}};
  switch (placeholder[1] == ':' ? placeholder[2] : 'i') {
  case 'l': text_printf(message, "%" PRId64, value.as_long); break;
  case 'f': text_printf(message, "%.9g", value.as_float); break;
  case 'd': text_printf(message, "%.17g", value.as_double); break;
  default: text_printf(message, "%d", value.words[0]); break;
  }
}

static void report(const Record *record) {
  const Program *program = suspects[record->claim & 255];
  int site = record->claim >> 8;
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
      append_value(&message, c + 1, record);
      c = strchr(c, '}');
    } else {
      text_append_bytes(&message, c, 1);
      if (c[0] == '{' && c[1] == '{') c++;
    }
  }
  if (text_string(&message)) error_set("%s", text_string(&message));
  text_free(&message);
}

bool faults_collect(void) {
  if (suspect_count == 0) return true;
  Record record;
  if (!storage_download(record_storage, 0, sizeof record, &record)) return false;
  if (record.claim != 0) {
    error_set("a kernel met a fault");
    report(&record);
    clear_record();
  }
  for (int i = 0; i < suspect_count; i++) {
    suspects[i]->awaits_faults = false;
    program_release(suspects[i]);
  }
  suspect_count = 0;
  return record.claim == 0;
}
