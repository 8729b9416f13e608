// gpu.reduce. An invocation starts from its first value, so the op needs no identity.
team_type gh_total = team_type(0), gh_first_value = team_type(0);
bool gh_has_total = false;

void gh_fold_0(team_type value) {
  gh_first_value = gh_has_total ? gh_first_value : value;
  if (gh_has_total) value = gh_op(gh_total, value);
  gh_total = value;
  gh_has_total = true;
}

team_type gh_lane() { return gh_total; }

team_type gh_with_partial(team_type total, team_type partial) {
  gh_fold_0(partial);
  return gh_total;
}
