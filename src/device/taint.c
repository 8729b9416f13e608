#include "device/taint.h"

#include "base/error.h"
#include "base/memory.h"

struct Taint {
  int references;
  bool is_settled, is_blamed;
  // Older taints. Once this is settled, the first is the run whose fault it inherited, if any.
  Taint *causes[2];
  Taint *next;   // in the queue, or among the spares
  char *message; // of a blamed run, if there was memory for it
  ErrorCode code;
};

// Oldest first, so that causes settle before their effects. The queue holds a reference to each.
static Taint *oldest, **queue_end = &oldest;
static int unsettled;
// Thousands are made and then freed together, which malloc is slow at.
static Taint *spares;

// The blamed run behind a settled taint.
static const Taint *culprit(const Taint *taint) {
  return !taint ? NULL : taint->causes[0] ? taint->causes[0] : taint->is_blamed ? taint : NULL;
}

static bool is_clean(const Taint *taint) { return !taint || (taint->is_settled && !culprit(taint)); }

void taint_assign(Taint **taint, Taint *other) {
  Taint *old = *taint;
  *taint = other;
  if (other) other->references++;
  if (!old || --old->references > 0) return;
  taint_assign(&old->causes[0], NULL);
  free(old->message);
  old->message = NULL;
  old->next = spares;
  spares = old;
}

static bool derive(Taint **taint, Taint *other) {
  Taint *derived = spares ? spares : memory_zeroed(sizeof *derived);
  if (!derived) return false;
  spares = derived->next;
  *derived = (Taint){.references = 2, .causes = {*taint}};
  taint_assign(&derived->causes[1], other);
  *taint = *queue_end = derived;
  queue_end = &derived->next;
  unsettled++;
  return true;
}

bool taint_add_run(Taint **taint) { return derive(taint, NULL); }

static bool follows(const Taint *effect, const Taint *cause) {
  return effect == cause || effect->causes[0] == cause || effect->causes[1] == cause;
}

bool taint_join(Taint **taint, Taint *other) {
  if (is_clean(other)) return true;
  if (!is_clean(*taint)) {
    if ((*taint)->is_settled || follows(*taint, other)) return true;
    if (!other->is_settled && !follows(other, *taint)) return derive(taint, other);
  }
  taint_assign(taint, other);
  return true;
}

int taints_unsettled(void) { return unsettled; }

void taint_blame(Taint *run) {
  run->is_blamed = true;
  run->code = error_code();
  run->message = memory_duplicate_string(error_message());
}

void taints_settle(void) {
  while (oldest) {
    Taint *taint = oldest;
    oldest = taint->next;
    const Taint *inherited = culprit(taint->causes[0]) ? culprit(taint->causes[0]) : culprit(taint->causes[1]);
    taint_assign(&taint->causes[0], (Taint *)inherited);
    taint_assign(&taint->causes[1], NULL);
    taint->is_settled = true;
    taint_assign(&taint, NULL);
  }
  queue_end = &oldest;
  unsettled = 0;
}

bool taint_check(const Taint *taint) {
  const Taint *run = culprit(taint);
  if (!run) return true;
  error_set("%s", run->message ? run->message : "a kernel met a fault");
  error_set_code(run->code);
  return false;
}
