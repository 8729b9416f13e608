// gpu.reduce. An invocation starts from its first value, so the op needs no identity.
GH_KEPT(team_type, gh_totals_so_far, 0)
GH_KEPT(bool, gh_have_totals, false)
#define gh_total gh_totals_so_far[gh_this_set]
#define gh_has_total gh_have_totals[gh_this_set]
Extremes gh_extremes[GH_SETS];
#define GH_EMPTY_SET(s) gh_have_totals[s] = false; gh_extremes[s] = NO_EXTREMES;
team_type gh_first_value = team_type(0);

void gh_fold_0(team_type value) {
  gh_first_value = gh_has_total ? gh_first_value : value;
  extremes_note(gh_extremes[gh_this_set], value, !gh_has_total);
  if (gh_has_total) {
    value = gh_op(gh_total, value);
  } else if (MERGES == 0) {
    value = GH_OP_START(value);
  }
  gh_total = value;
  gh_has_total = true;
}

team_type gh_lane() { return gh_total; }

void gh_try_extremes() { EACH_SET(if (gh_have_totals[s]) { extremes_try(gh_extremes[s], -1); }) }

team_type gh_with_partial(team_type total, team_type partial) {
  gh_fold_0(partial);
  return gh_total;
}

#if FINISHES
void gh_put(int line, team_type total) { gh_give_0(line, total); }
#endif
