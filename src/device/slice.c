#include "device/slice.h"

#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/progress.h"
#include "device/info.h"
#include "device/linked.h"

static const double SLICE_SECONDS = 0.1, WHOLE_SECONDS = 0.25, UNSEEN_SECONDS = 1;
enum { MOST_GROWTH = 8, LOOP_COST = 1 << 18, LEAST_COST = 256 };

// The power of two of a uniform that may bound a loop: a single number, and no seed.
static int magnitude(const Program *program, const Binding *binding) {
  if (binding->route != ROUTE_UNIFORM || binding->slot.count) return 0;
  const ElementType *type = binding->uniform->scalar;
  if (type == TYPE_UINT || binding->value_bytes != (size_t)type->bytes) return 0;
  Number number = element_get(type, program->values + binding->value_offset, 0);
  double size = fabs(number.is_integer ? (double)number.integer : number.real);
  return size >= 1 && isfinite(size) ? ilogb(size) + 1 : 0;
}

static bool is_pace_known(const Program *program) {
  for (int i = 0; program->has_loops && i < program->described_count; i++) {
    if (magnitude(program, &program->bindings[i]) > program->bindings[i].paced_magnitude) return false;
  }
  return program->seconds_per_cell > 0;
}

static void learn_pace(Program *program, double seconds_per_cell) {
  // Magnitudes that made no difference are kept, so that numbers which swing to and fro are not timed for ever.
  bool is_alike = seconds_per_cell < 2 * program->seconds_per_cell && program->seconds_per_cell < 2 * seconds_per_cell;
  for (Binding *binding = program->bindings; binding < program->bindings + program->described_count; binding++) {
    binding->paced_magnitude = MAX(magnitude(program, binding), is_alike ? binding->paced_magnitude : 0);
  }
  program->seconds_per_cell = seconds_per_cell;
}

static int64_t busy_groups(const Program *program) {
  return device_info()->threads ? device_info()->threads
                                : MAX(device_tuning()->busy_invocations / program->group_size, 1);
}

// A whole number of times the groups that keep the device busy.
static int64_t fill_device(const Program *program, double groups) {
  int64_t busy = busy_groups(program);
  return MAX((int64_t)MIN(groups, INT32_MAX) / busy, 1) * busy;
}

static void wait_for_device(void) {
  glFinish();
  device_counters.waits++;
}

Slicing slicing_begin(Program *program, int64_t first, int64_t count, int64_t groups) {
  Slicing slicing = {.program = program, .next = groups, .groups = groups, .first = first};
  slicing.cells = count ? count : groups * program->group_size;
  int64_t total = MAX(program->extent, first + slicing.cells);
  int64_t cost = program->has_loops ? LOOP_COST : MIN(MAX(program->cost, LEAST_COST), LOOP_COST);
  int64_t safe_cells = device_tuning()->busy_invocations * (LOOP_COST / cost);
  if (total <= safe_cells || groups == 0) return slicing;
  if (first == 0) program->run_began = clock_seconds();
  bool is_known = is_pace_known(program);
  if (is_known && program->seconds_per_cell * (double)total <= WHOLE_SECONDS) return slicing;
  double cells = is_known ? SLICE_SECONDS / program->seconds_per_cell : (double)safe_cells;
  slicing.next = fill_device(program, cells * (double)groups / (double)slicing.cells);
  if (!is_known && slicing.next >= groups && total == slicing.cells) return slicing;
  wait_for_device();
  slicing.total = total;
  slicing.began = slicing.ended = clock_seconds();
  return slicing;
}

bool slicing_wait(Slicing *slicing, int64_t groups, const volatile sig_atomic_t *should_stop) {
  if (!slicing->total) return true;
  Program *program = slicing->program;
  wait_for_device();
  device_counters.slices++;
  double now = clock_seconds(), seconds = MAX(now - slicing->ended, 1e-6), lasted = now - program->run_began;
  double cells_per_group = (double)slicing->cells / (double)slicing->groups;
  slicing->done += groups;
  slicing->ended = now;
  slicing->next = fill_device(program, (double)groups * MIN(SLICE_SECONDS / seconds, MOST_GROWTH));
  bool is_last = slicing->done == slicing->groups;
  if (slicing->done == groups && !is_last) {
    // A driver may compile at the first dispatch, so that one says little about the pace.
    slicing->began = now;
    slicing->unpaced = groups;
  } else if (is_last) {
    learn_pace(program,
               MAX(now - slicing->began, 1e-6) / ((double)(slicing->done - slicing->unpaced) * cells_per_group));
  }
  int64_t cells_done = slicing->first + (is_last ? slicing->cells : (int64_t)((double)slicing->done * cells_per_group));
  if (cells_done == slicing->total) {
    progress_erase();
    return true;
  }
  if (lasted > UNSEEN_SECONDS) progress_draw(program->label, cells_done, slicing->total, lasted);
  // The library's own passes end soon, and a sort that stopped half way would lose data.
  bool stops = *should_stop && program->desc.user.source.text && lasted > WHOLE_SECONDS;
  return !stops || fail("interrupted!");
}
