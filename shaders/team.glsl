// Work that the TEAM invocations of a group do together. Each takes its share of the data by team_rank.
// The text before this defines team_type and team_combine(earlier, later).
#ifdef HAS_SUBGROUPS
// A driver chooses how wide its subgroups are and which invocations they hold, and may do so for each shader anew.
#define subgroup_width (TEAM / int(gl_NumSubgroups))
#define subgroup_lane int(gl_SubgroupInvocationID)
#define team_rank (int(gl_SubgroupID) * subgroup_width + subgroup_lane)
#else
#define team_rank gh_local
#endif

#if TEAM > 1
void team_barrier() {
  memoryBarrierShared();
  barrier();
}

// team_scan(value, present) combines the values of the ranks below `present`, in order. Every invocation calls it
// with the same `present`, and a barrier comes between two calls. It leaves the whole in team_total, and for ranks 1 to
// `present` the values of the earlier ranks in team_before.
team_type team_total, team_before;

#ifdef HAS_SUBGROUPS
shared team_type team_parts[TEAM];

team_type team_value_at(team_type value, int lane) {
  subgroupBarrier();
#ifdef TEAM_OF_LONGS
  return packInt2x32(subgroupShuffle(unpackInt2x32(value), uint(max(lane, 0))));
#else
  return subgroupShuffle(value, uint(max(lane, 0)));
#endif
}

void team_scan(team_type value, int present) {
  int rank = team_rank, lane = subgroup_lane, width = subgroup_width, part = int(gl_SubgroupID);
  for (int distance = 1; distance < width; distance *= 2) {
    team_type earlier = team_value_at(value, lane - distance);
    if (rank < present && lane >= distance) value = team_combine(earlier, value);
  }
  team_before = team_value_at(value, lane - 1);
  if (rank == min(rank - lane + width, present) - 1) team_parts[part] = value;
  team_barrier();
  team_type parts_before = team_parts[0];
  team_total = parts_before;
  for (int k = 1; k * width < present; k++) {
    team_total = team_combine(team_total, team_parts[k]);
    if (k < part) parts_before = team_total;
  }
  if (lane == 0) {
    team_before = parts_before;
  } else if (part > 0 && rank <= present) {
    team_before = team_combine(parts_before, team_before);
  }
}
#else
shared team_type team_parts[2 * TEAM];

void team_scan(team_type value, int present) {
  // The halves take turns, which saves a barrier in each step.
  int half_start = 0;
  team_parts[gh_local] = value;
  team_barrier();
  for (int distance = 1; distance < present; distance *= 2) {
    team_type earlier = team_parts[half_start + max(gh_local - distance, 0)];
    if (gh_local < present && gh_local >= distance) value = team_combine(earlier, value);
    half_start = TEAM - half_start;
    team_parts[half_start + gh_local] = value;
    team_barrier();
  }
  team_before = team_parts[half_start + max(gh_local - 1, 0)];
  team_total = team_parts[half_start + max(present - 1, 0)];
}
#endif
#endif
