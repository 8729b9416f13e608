// Cuts a reduction into ranges of cells. With teams the device folds each range to one set of lanes; without, where
// barriers cost more than the host does, each invocation leaves a set.
#include "ops/reduce.h"

#include <sys/param.h>

#include "ops/associative.h"
#include "ops/recipe.h"
#include "ops/reduce_lanes.h"

enum { SLOT_PLAN, SLOT_TOTALS, SLOT_PARTIALS };
enum { RANGES_PER_WAIT = 256 };

// As gh_plan in shaders/reduce.glsl.
typedef struct {
  int32_t steps, partial_sets, first_set, is_last;
} Pass;

typedef struct {
  int64_t first, cells, cells_in_run;
  int steps;
  int64_t groups, sets;
} Range;

static bool is_ordered(const Reducer *reducer) { return reducer->signature.kind == REDUCE_ORDERED; }

static bool has_teams(const Reducer *reducer) { return reducer->tuning->folds_on_device; }

static Program *build(const Reducer *reducer, const ProgramDesc *desc, const char *directives, const char *fault) {
  const ElementType *lane = is_ordered(reducer) ? reducer->signature.results[0] : TYPE_UINT;
  bool quads = !is_ordered(reducer), checks = is_ordered(reducer) && has_teams(reducer);
  const Slot slots[REDUCE_SLOT_COUNT] = {
      [SLOT_PLAN] = {"gh_plan", .glsl_type = "ivec4"},
      [SLOT_TOTALS] = {"gh_totals", SLOT_WRITE, lane, .quads = quads},
      [SLOT_PARTIALS] = has_teams(reducer) ? (Slot){"gh_partials", SLOT_WRITE, lane, .quads = quads}
                                           : (Slot){"gh_no_partials", .glsl_type = "int"},
  };
  return recipe_build(&(Recipe){
      .label = desc->label,
      .files = {"shaders/team.glsl", checks ? "shaders/associative.glsl" : NULL, "shaders/reduce.glsl"},
      .group_size = reducer->tuning->group_size,
      .cell_width = reducer->cell_width,
      .team = has_teams(reducer) ? reducer->tuning->group_size : 1,
      .version = desc->version,
      .slots = slots,
      .slot_count = COUNT_OF(slots),
      .write = lanes_write,
      .variant = &reducer->signature,
      .user = &(UserCode){desc->user, directives},
      .faults = {checks ? fault : NULL},
  });
}

bool reducer_create(Reducer *reducer, ReduceKind kind, const ElementType *const *results, int result_count,
                    const ProgramDesc *desc) {
  if (result_count == 0) return fail("%s: the function never returns a value", desc->label);
  *reducer = (Reducer){.signature = {kind, result_count},
                       .cell_width = source_suits_wide_steps(&desc->user.source) ? 4 : 1,
                       .tuning = library_tuning()->reduce,
                       .is_light = !desc->user.source.loops,
                       .may_be_cut = desc->user.source.loops && device_info()->caps_loops};
  for (int i = 0; i < result_count; i++) {
    reducer->signature.results[i] = results[i];
    // Each emulated addition is hundreds of instructions, so the text gets as few as can be.
    if (kind == REDUCE_SUM && results[i]->scalar == SCALAR_DOUBLE && device_info()->emulated_doubles) {
      reducer->cell_width = 1;
      reducer->tuning = library_tuning()->reduce_emulated;
    }
  }
  reducer->most_steps = reducer->tuning->most_steps;
  Text directives = {0}, fault = {0};
  text_append(&directives, desc->directives);
  lanes_declare(&directives, &reducer->signature);
  fault_append_literal(&fault, desc->label);
  text_append(&fault, ": gpu.reduce" NOT_ASSOCIATIVE);
  if (text_string(&directives) && text_string(&fault)) {
    reducer->program = build(reducer, desc, text_string(&directives), text_string(&fault));
  }
  text_free(&directives);
  text_free(&fault);
  return reducer->program != NULL;
}

// A power of two, so that ranges never straddle the next smaller limit.
static int64_t range_limit(const Reducer *reducer) {
  const ReduceTuning *tuning = reducer->tuning;
  int64_t limit = program_range_limit(reducer->program);
  int64_t most = (int64_t)tuning->most_groups * tuning->group_size * reducer->most_steps;
  while (limit > most * reducer->cell_width) limit /= 2;
  return limit;
}

static Range plan_range(const Reducer *reducer, int64_t first, int64_t count) {
  int64_t cells = MIN(count - first, range_limit(reducer));
  const ReduceTuning *tuning = reducer->tuning;
  int64_t all_steps = divide_rounding_up(cells, reducer->cell_width), group_size = tuning->group_size;
  bool is_quick = all_steps <= tuning->few_steps && reducer->is_light;
  int64_t steps = divide_rounding_up(all_steps, (is_quick ? 1 : tuning->busy_groups) * group_size);
  Range range = {first, cells, count, (int)MIN(steps, reducer->most_steps)};
  range.groups = divide_rounding_up(all_steps, range.steps * group_size);
  range.sets = is_ordered(reducer) ? divide_rounding_up(all_steps, range.steps) : range.groups * group_size;
  return range;
}

static Buffer *create_lanes(const Reducer *reducer, int64_t sets) {
  if (is_ordered(reducer)) return buffer_create(reducer->signature.results[0], shape_flat(sets));
  return buffer_create(TYPE_FLOAT4, shape_flat(sets * lanes_count(&reducer->signature)));
}

static bool run_pass(const Reducer *reducer, const Range *range, Pass pass) {
  program_set_extent(reducer->program, range->cells_in_run);
  program_set(reducer->program, SLOT_PLAN, &pass);
  return program_run_range(reducer->program, range->first, range->cells, range->groups);
}

// Leaves the range's one set of lanes at `set` in the totals.
static bool fold_range(const Reducer *reducer, const Range *range, int set) {
  Buffer *partials = create_lanes(reducer, range->groups);
  if (!partials) return false;
  program_bind(reducer->program, SLOT_PARTIALS, partials);
  bool ok = run_pass(reducer, range, (Pass){range->steps, 0, set, range->groups == 1});
  if (ok && range->groups > 1) {
    int steps = (int)divide_rounding_up(range->groups, reducer->tuning->group_size);
    ok = run_pass(reducer, &(Range){.groups = 1}, (Pass){steps, (int32_t)range->groups, set, true});
  }
  buffer_release(partials);
  return ok;
}

// Returns the cell after the last that was run; or -1, with the totals still to be released.
static int64_t run_ranges(const Reducer *reducer, int64_t first, int64_t count, ReduceTotals *totals) {
  int64_t limit = range_limit(reducer);
  int lead = is_ordered(reducer) ? REDUCE_SAMPLES : 0;
  Range range = plan_range(reducer, first, count);
  totals->sets = has_teams(reducer) ? MIN(divide_rounding_up(count - first, limit), RANGES_PER_WAIT) : range.sets;
  int64_t stored = has_teams(reducer) ? totals->sets : range.groups * reducer->tuning->group_size;
  totals->buffer = create_lanes(reducer, lead + stored);
  if (!totals->buffer) return -1;
  program_bind(reducer->program, SLOT_TOTALS, totals->buffer);
  if (!has_teams(reducer))
    return run_pass(reducer, &range, (Pass){range.steps, 0, lead, true}) ? first + range.cells : -1;
  for (int set = 0; set < totals->sets; set++, first += range.cells) {
    range = plan_range(reducer, first, count);
    if (!fold_range(reducer, &range, lead + set)) return -1;
  }
  return first;
}

// The steps of one invocation share the driver's allowance of loop turns.
static bool can_retry_shorter(Reducer *reducer, int64_t cells) {
  if (!reducer->may_be_cut || error_code() != ERROR_LOOP_CUT) return false;
  int steps = plan_range(reducer, 0, cells).steps;
  reducer->most_steps = MAX(steps / 8, 1);
  return steps > 1;
}

bool reducer_run(Reducer *reducer, int64_t *first, int64_t count, ReduceTotals *totals) {
  *totals = (ReduceTotals){0};
  // A fault of earlier work must not be taken for this kernel's.
  if (reducer->may_be_cut && !device_sync()) return false;
  do {
    int64_t end = run_ranges(reducer, *first, count, totals);
    if (end >= 0 && buffer_read(totals->buffer)) {
      *first = end;
      return true;
    }
    buffer_release(totals->buffer);
    totals->buffer = NULL;
  } while (can_retry_shorter(reducer, count - *first));
  return false;
}

bool reducer_fold(Reducer *reducer, int64_t count, Reduction *result) {
  LaneTotals folded = {.result.position = -1};
  for (int64_t first = 0; first < count;) {
    ReduceTotals totals;
    if (!reducer_run(reducer, &first, count, &totals)) return false;
    lanes_fold(&reducer->signature, buffer_read(totals.buffer), totals.sets, &folded);
    buffer_release(totals.buffer);
  }
  *result = lanes_result(&folded);
  return count > 0 || device_sync();
}
