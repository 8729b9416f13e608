// Runs the kernel for `gh_plan.x` steps in each invocation, and stores the lanes that they leave: a set for each team.
// With teams, a second dispatch of one group folds the `gh_plan.y` sets in gh_partials to one.
// The last pass stores in gh_totals, from set `gh_plan.z`; `gh_plan.w` is 0 in a pass that is not the last.
// The text before this defines GH_LANES, gh_lane (the invocation's total in gh_this_lane) and the team's merging.
#define gh_steps gh_plan.x
#define gh_partial_sets gh_plan.y
#if GH_ORDERED
#define gh_rank_stride gh_steps
#define gh_step_stride 1
#else
// Neighbouring invocations read neighbouring cells.
#define gh_rank_stride 1
#define gh_step_stride GH_GROUP_SIZE
#endif

void gh_store_lane(int set, team_type value) {
#if TEAM > 1
  if (gh_plan.w == 0) {
    gh_partials_store(set * GH_LANES + gh_this_lane, value);
    return;
  }
#endif
  gh_totals_store((gh_plan.z + set) * GH_LANES + gh_this_lane, value);
}

#if GH_ORDERED && TEAM > 1
shared team_type gh_tried[TEAM];

void gh_try_op(team_type total, int present) {
  gh_tried[team_rank] = total;
  team_barrier();
  if (team_rank >= 2 && team_rank < present) {
    gh_check(is_associative(gh_tried[team_rank - 2], gh_tried[team_rank - 1], total), -1);
  }
}
#endif

void gh_main() {
  int start = gh_group * GH_GROUP_SIZE * gh_steps, first = start + team_rank * gh_rank_stride;
  int end = min(first + gh_steps * gh_step_stride, gh_step_count);
  for (int step = first; step < end; step += gh_step_stride) {
    gh_folded_cell = step * GH_CELL_WIDTH;
    gh_step(step);
  }
#if GH_ORDERED
  if (first == 0 && gh_has_total) gh_totals_store(0, gh_first_value);
#endif
#if TEAM > 1
  int count = gh_partial_sets > 0 ? gh_partial_sets : gh_step_count;
  int present = min((count - start + gh_rank_stride - 1) / gh_rank_stride, TEAM);
  end = min(first + gh_steps * gh_step_stride, gh_partial_sets);
  for (gh_this_lane = 0; gh_this_lane < GH_LANES; gh_this_lane++) {
    team_type total = gh_lane();
    for (int set = first; set < end; set += gh_step_stride) {
      total = gh_with_partial(total, gh_partials_load(set * GH_LANES + gh_this_lane));
    }
#if GH_ORDERED
    gh_try_op(total, present);
#endif
    team_scan(total, present);
    if (team_rank == 0) gh_store_lane(gh_group, team_total);
    if (GH_LANES > 1) team_barrier();
  }
#else
  for (gh_this_lane = 0; gh_this_lane < GH_LANES; gh_this_lane++) gh_store_lane(gh_invocation, gh_lane());
#endif
}
