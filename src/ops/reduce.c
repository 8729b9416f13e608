// Chains the passes of a reduction: the first runs the kernel, and each later one shortens the lines of lanes that are
// left. A whole reduction is one line, taken a range of cells at a time, whose last sets the host folds. Without teams,
// where barriers cost more than the host does, those are the first pass's.
#include "ops/reduce.h"

#include <sys/param.h>

#include "device/dispatch.h"
#include "ops/reduce_lanes.h"
#include "ops/reduce_pass.h"

enum { RANGES_PER_WAIT = 256, MOST_LANES_TO_SPLIT = 4, LEAST_MERGE = 4 };

static bool is_ordered(const Reducer *reducer) { return reducer->signature.kind == REDUCE_ORDERED; }

static bool has_teams(const Reducer *reducer) { return reducer->tuning->folds_on_device; }

void reducer_init(Reducer *reducer, ReduceKind kind, const ElementType *const *results, int result_count,
                  const ProgramDesc *desc) {
  *reducer = (Reducer){.signature = {kind, result_count},
                       .desc = *desc,
                       .may_be_wide = source_suits_wide_steps(&desc->user.source),
                       .tuning = library_tuning()->reduce,
                       .may_be_cut = desc->user.source.loops && device_info()->caps_loops};
  for (int i = 0; i < result_count; i++) {
    reducer->signature.results[i] = results[i];
    // Each emulated addition is hundreds of instructions, so the text gets as few as can be.
    if (kind == REDUCE_SUM && results[i]->scalar == SCALAR_DOUBLE && device_info()->emulated_doubles) {
      reducer->may_be_wide = false;
      reducer->tuning = library_tuning()->reduce_emulated;
    }
  }
  reducer->most_steps = reducer->tuning->most_steps;
}

static void plan_pass(const Reducer *reducer, Pass *pass, bool is_whole) {
  int lanes = lanes_count(&reducer->signature), most_steps = reducer->most_steps;
  // A merge has a loop for each lane, and only an ordered one runs the user's code.
  if (pass->partials) most_steps = is_ordered(reducer) ? most_steps : reducer->tuning->most_steps / lanes;
  pass->plan = pass_plan(&(PassWish){.lines = pass->lines,
                                     .tuning = reducer->tuning,
                                     .most_steps = pass->partials ? MAX(most_steps, LEAST_MERGE) : most_steps,
                                     .is_ordered = is_ordered(reducer),
                                     .may_be_wide = reducer->may_be_wide && !pass->partials,
                                     .may_pack = pass->is_last_axis && pass_may_pack(pass),
                                     .may_split = lanes <= MOST_LANES_TO_SPLIT,
                                     .is_light = pass->partials || !reducer->desc.user.source.loops,
                                     .is_whole = is_whole,
                                     .merges = pass->partials != NULL});
}

static Buffer *create_lanes(const Reducer *reducer, int64_t sets) {
  if (is_ordered(reducer)) return buffer_create(reducer->signature.results[0], shape_flat(REDUCE_SAMPLES + sets));
  return buffer_create(TYPE_FLOAT4, shape_flat(sets * lanes_count(&reducer->signature)));
}

// Runs a planned pass, and makes it the start of the next, which merges what this one leaves.
static bool advance(Reducer *reducer, const UserCode *user, Pass *pass, bool finishes) {
  Lines left = {pass->lines.outer, pass->plan.length, pass->lines.inner};
  pass->finishes = finishes;
  pass->totals = finishes ? NULL : create_lanes(reducer, left.outer * left.length * left.inner);
  bool ok = (finishes || pass->totals) && pass_run(reducer, user, pass);
  buffer_release(pass->partials);
  *pass = (Pass){left, .partials = pass->totals, .results = pass->results, .result_count = pass->result_count};
  return ok;
}

// The steps of one invocation share the driver's allowance of loop turns.
static bool can_retry_shorter(Reducer *reducer, int steps) {
  if (!reducer->may_be_cut || error_code() != ERROR_LOOP_CUT) return false;
  reducer->most_steps = MAX(steps / 8, 1);
  return steps > 1;
}

// The first pass over a range of a whole reduction. Ranges are a power of two long, so they never straddle the next
// smaller limit.
static bool plan_range(Reducer *reducer, int64_t first, int64_t count, Pass *pass) {
  const ReduceTuning *tuning = reducer->tuning;
  *pass = (Pass){{1, 1, 1}, .first = first, .run_cells = count};
  if (!reducer->range_limit) {
    plan_pass(reducer, pass, true);
    const Program *program = pass_program(reducer, pass);
    if (!program) return false;
    reducer->range_limit = program_range_limit(program);
  }
  int64_t limit = reducer->range_limit,
          most_steps = (int64_t)tuning->most_groups * tuning->group_size * reducer->most_steps;
  while (limit > most_steps * (reducer->may_be_wide ? 4 : 1)) limit /= 2;
  pass->lines.length = MIN(count - first, limit);
  plan_pass(reducer, pass, true);
  return true;
}

// Leaves the range's sets in pass->partials: just one, if there are teams.
static bool fold_range(Reducer *reducer, const UserCode *user, Pass *pass) {
  bool ok = advance(reducer, user, pass, false);
  while (ok && has_teams(reducer) && pass->lines.length > 1) {
    plan_pass(reducer, pass, true);
    ok = advance(reducer, user, pass, false);
  }
  return ok;
}

// Folds further ranges, and lists their sets behind the one that the totals have.
static bool add_ranges(Reducer *reducer, const UserCode *user, int64_t *first, int64_t count, int64_t ranges,
                       ReduceTotals *totals) {
  int64_t lead = is_ordered(reducer) ? REDUCE_SAMPLES : 0, lanes = lanes_count(&reducer->signature);
  Buffer *all = create_lanes(reducer, ranges);
  bool ok = all && buffer_copy(all, 0, totals->buffer, 0, lead + lanes);
  buffer_release(totals->buffer);
  totals->buffer = all;
  for (Pass pass; ok && totals->sets < ranges; buffer_release(pass.partials)) {
    ok = plan_range(reducer, *first, count, &pass);
    *first += pass.lines.length;
    ok = ok && fold_range(reducer, user, &pass) &&
         buffer_copy(all, lead + lanes * totals->sets++, pass.partials, lead, lanes);
  }
  return ok;
}

bool reducer_run(Reducer *reducer, const UserCode *user, int64_t *first, int64_t count, ReduceTotals *totals) {
  *totals = (ReduceTotals){0};
  // A fault of earlier work must not be taken for this kernel's.
  if (reducer->may_be_cut && !device_sync()) return false;
  for (Pass pass; plan_range(reducer, *first, count, &pass);) {
    int64_t end = *first + pass.lines.length;
    int64_t ranges = MIN(divide_rounding_up(count - *first, pass.lines.length), RANGES_PER_WAIT);
    int steps = pass.plan.steps;
    bool ok = fold_range(reducer, user, &pass);
    *totals = (ReduceTotals){pass.partials, pass.lines.length};
    if (ok && has_teams(reducer) && ranges > 1) ok = add_ranges(reducer, user, &end, count, ranges, totals);
    if (ok && buffer_read(totals->buffer)) {
      *first = end;
      return true;
    }
    buffer_release(totals->buffer);
    totals->buffer = NULL;
    if (!can_retry_shorter(reducer, steps)) break;
  }
  return false;
}

bool reducer_fold(Reducer *reducer, const UserCode *user, int64_t count, Reduction *result) {
  LaneTotals folded = {.result.position = -1};
  for (int64_t first = 0; first < count;) {
    ReduceTotals totals;
    if (!reducer_run(reducer, user, &first, count, &totals)) return false;
    lanes_fold(&reducer->signature, buffer_read(totals.buffer), totals.sets, &folded);
    buffer_release(totals.buffer);
  }
  *result = lanes_result(&folded);
  return count > 0 || device_sync();
}

// Joins neighbouring axes that both go or both stay, so that those which go lie apart.
static AxisReduction with_axes_joined(AxisReduction job) {
  Shape shape = {0};
  unsigned axes = 0;
  for (int d = 0; d < job.shape.rank; d++) {
    unsigned goes = job.axes >> d & 1;
    if (d == 0 || goes != (job.axes >> (d - 1) & 1)) {
      axes |= goes << shape.rank;
      shape.extent[shape.rank++] = 1;
    }
    shape.extent[shape.rank - 1] *= job.shape.extent[d];
  }
  job.shape = shape;
  job.axes = axes;
  return job;
}

static int longest_axis(const AxisReduction *job) {
  int longest = 0;
  for (int d = 1; d < job->shape.rank; d++) {
    bool is_longer = !(job->axes >> longest & 1) || job->shape.extent[d] > job->shape.extent[longest];
    if (job->axes >> d & 1 && is_longer) longest = d;
  }
  return longest;
}

// Sets `steps` to those of the kernel's pass.
static bool run_axes(Reducer *reducer, const UserCode *user, AxisReduction job, int *steps) {
  Pass pass = {
      .run_cells = shape_size(job.shape), .zero = job.zero, .results = job.results, .result_count = job.result_count};
  for (int i = 0; i < job.result_count; i++) buffer_clear_taint(job.results[i]);
  bool ok = true;
  while (ok && job.axes) {
    int axis = longest_axis(&job);
    pass.lines = shape_lines(job.shape, axis);
    pass.is_last_axis = job.axes == 1U << axis;
    plan_pass(reducer, &pass, false);
    if (!pass.partials) *steps = pass.plan.steps;
    job.shape.extent[axis] = pass.plan.length;
    if (pass.plan.length == 1) job.axes &= ~(1U << axis);
    ok = advance(reducer, user, &pass, !job.axes);
  }
  buffer_release(pass.partials);
  return ok;
}

void reducer_release(Reducer *reducer) { pass_release_programs(reducer); }

const ElementType *reducer_result_type(const Reducer *reducer, int result) {
  const ElementType *type = reducer->signature.results[result];
  return reducer->signature.kind == REDUCE_SUM && type->whole ? TYPE_LONG : type;
}

static bool fill_with_zero(const AxisReduction *job) {
  for (int i = 0; i < job->result_count; i++) {
    if (!buffer_fill(job->results[i], job->zero ? job->zero : (char[ELEMENT_MAX_BYTES]){0})) return false;
  }
  return true;
}

bool reducer_along(Reducer *reducer, const UserCode *user, const AxisReduction *job) {
  if (shape_size(job->shape) == 0) return fill_with_zero(job);
  // A driver that cuts loops runs on the host, where a wait costs nothing.
  if (reducer->may_be_cut && !device_sync()) return false;
  int steps = 0;
  do {
    if (run_axes(reducer, user, with_axes_joined(*job), &steps) && (!reducer->may_be_cut || device_sync())) return true;
  } while (can_retry_shorter(reducer, steps));
  return false;
}
