#include "ops/reduce_plan.h"

#include <sys/param.h>

enum {
  WIDE = 4,
  // Lines that are not aligned waste part of a step, or need more invocations.
  LEAST_RAGGED_ROW = 16,
  LONGEST_SHORT_ROW = 7,
  LEAST_SHORT_ROWS = 1 << 16, // fewer do not repay a program for their length
  MANY_INVOCATIONS = 1 << 16,
  LARGE_GROUP = 256,
  LEAST_STRIDE = 64, // of columns whose rows lie too far apart to be fetched ahead
  LEAST_TEAM = 32,
  STEPS_WORTH_A_SET = 16, // leaving a set and merging it costs about as much as this many light steps
  MOST_SPAN = INT32_MAX - 2 * WIDE,
};

static bool suits_wide_steps(const PassWish *wish) {
  Lines lines = wish->lines;
  if (!wish->may_be_wide) return false;
  if (lines.inner == 1) return wish->is_whole || lines.length % WIDE == 0 || lines.length >= LEAST_RAGGED_ROW;
  bool may_be_ragged = !wish->is_ordered && lines.length >= wish->tuning->least_ragged_column;
  return wish->may_split && (lines.inner % WIDE == 0 || may_be_ragged);
}

// With a quarter of the invocations that it could take, a device gains too little to repay a further pass.
static bool keeps_busy(const ReduceTuning *tuning, int64_t invocations) {
  return invocations >= (int64_t)tuning->busy_groups * tuning->group_size / 4;
}

static int choose_team(const PassWish *wish, int64_t turns) {
  const ReduceTuning *tuning = wish->tuning;
  if (!tuning->folds_on_device || wish->lines.inner > 1) return 1;
  if (wish->is_whole) return tuning->group_size;
  if (turns < LEAST_TEAM) return 1;
  int team = LEAST_TEAM;
  while (team < tuning->group_size && turns > 4 * team && !keeps_busy(tuning, wish->lines.outer * team)) team *= 2;
  return team;
}

// The fewest columns are those whose period is a multiple of `inner`. Few long lines take more, to read in long runs.
static int64_t choose_columns(const PassWish *wish, const PassPlan *plan) {
  Lines lines = wish->lines;
  int64_t columns = lines.inner / MIN(lines.inner & -lines.inner, plan->width);
  if (wish->is_ordered) return columns;
  if (plan->team > 1) return plan->team;
  int64_t factor = divide_rounding_up(wish->tuning->abreast, columns);
  int64_t turns = lines.length * lines.inner / (factor * columns * plan->width);
  bool spreads = turns >= STEPS_WORTH_A_SET && !keeps_busy(wish->tuning, lines.outer * columns);
  return spreads || wish->is_whole ? factor * columns : columns;
}

static int choose_steps(const PassWish *wish, const PassPlan *plan, int64_t turns) {
  const ReduceTuning *tuning = wish->tuning;
  int64_t abreast = wish->is_ordered ? plan->team : 1, invocations = wish->lines.outer * plan->columns;
  int64_t work = invocations * turns, steps = divide_rounding_up(turns, abreast);
  if (!keeps_busy(tuning, invocations * abreast)) {
    bool is_quick = work <= tuning->few_steps && wish->is_light;
    int64_t shared = divide_rounding_up(work, (int64_t)(is_quick ? 1 : tuning->busy_groups) * tuning->group_size);
    steps = MIN(steps, MAX(shared, wish->merges || (wish->is_light && !wish->is_whole) ? STEPS_WORTH_A_SET : 1));
  }
  steps = MIN(MIN(steps, wish->most_steps), MAX(MOST_SPAN / (plan->columns * plan->width), 1));
  if (wish->lines.inner >= LEAST_STRIDE && wish->is_light) steps = MIN(steps, tuning->most_strides);
  // It takes three totals to see that an op is not associative.
  if (wish->is_ordered && !wish->merges && steps < turns) steps = MIN(steps, MAX(turns / 3, 1));
  return (int)divide_rounding_up(turns, divide_rounding_up(turns, steps));
}

PassPlan pass_plan(const PassWish *wish) {
  Lines lines = wish->lines;
  int64_t block = lines.length * lines.inner;
  if (wish->may_be_wide && wish->may_split && wish->may_pack && lines.inner == 1 && lines.length <= LONGEST_SHORT_ROW &&
      lines.outer >= LEAST_SHORT_ROWS && lines.outer * block <= MOST_SPAN) {
    return (PassPlan){.width = WIDE,
                      .team = 1,
                      .group_size = LARGE_GROUP,
                      .sets = WIDE,
                      .is_brief = true,
                      .short_row = (int)block,
                      .steps = (int)block,
                      .columns = 1,
                      .parts = 1,
                      .padded_parts = 1,
                      .length = 1};
  }
  PassPlan plan = {.width = suits_wide_steps(wish) ? WIDE : 1};
  plan.sets = lines.inner > 1 ? plan.width : 1;
  plan.sure_cells = wish->is_whole ? 1 : block % plan.width == 0 ? plan.width : lines.outer == 1;
  plan.team = choose_team(wish, divide_rounding_up(block, plan.width));
  plan.columns = choose_columns(wish, &plan);
  int64_t turns = divide_rounding_up(block, plan.columns * plan.width);
  plan.steps = choose_steps(wish, &plan, turns);
  plan.parts = divide_rounding_up(turns, plan.steps);
  plan.padded_parts = wish->is_ordered ? roundup(plan.parts, plan.team) : plan.parts;
  plan.length = plan.padded_parts * plan.columns * plan.sets / plan.team / lines.inner;
  bool is_brief = !wish->is_whole && plan.steps < STEPS_WORTH_A_SET && wish->is_light;
  bool are_many = lines.outer * plan.columns * plan.parts >= MANY_INVOCATIONS;
  plan.is_brief = plan.team == 1 && is_brief && are_many;
  plan.group_size = plan.team > 1 ? plan.team : plan.is_brief ? LARGE_GROUP : wish->tuning->group_size;
  return plan;
}
