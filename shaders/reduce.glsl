// One pass of a reduction along lines: src/ops/reduce_plan.h has the picture. Each invocation folds the kernel's
// cells, or the sets of lanes that an earlier pass left, and leaves sets or the results.
// The text before this defines GH_LANES, gh_lane (the invocation's total in gh_this_lane), GH_EMPTY_SET and the team's
// merging.
#define gh_columns gh_grid.x
#define gh_parts gh_grid.y
#define gh_last_part gh_grid.z
#define gh_invocations gh_grid.w
#define gh_span gh_walk.x
#define gh_last_span gh_walk.y
#define gh_turn_positions gh_walk.z
#define gh_part_positions gh_walk.w
#define gh_inner gh_sizes.z
#define gh_period (gh_columns * WIDTH)
#if IS_FAR
#define gh_cell_number int64_t
#define gh_block_size packInt2x32(gh_sizes.xy)
#else
#define gh_cell_number int
#define gh_block_size gh_sizes.x
#endif
// An ordered fold's sets follow one value, for the host to try the op on.
#define SAMPLES GH_ORDERED

// The invocation's part starts at the cell gh_origin of the range, and has gh_end cells. Its step is gh_at from there.
gh_cell_number gh_origin;
int gh_at, gh_end;
ivec4 gh_offsets;   // of its first step's cells, from where the part would start if lines were aligned
ivec4 gh_positions; // along their lines, of the step's cells
ivec4 gh_acrosses;
// gh_at may start just below 0, and may pass 2^31 after the last turn.
#define SLACK (SURE_CELLS > 0 ? 0 : WIDTH)
#define gh_has_turn (uint(gh_at + SLACK) < uint(gh_end + SLACK))

// A block need not start at a whole step. Its steps then reach back by `lead` cells, and the first leaves those out.
void gh_find_part(int block, int part, int column) {
  gh_cell_number start = block * gh_block_size;
  int lead = SURE_CELLS > 0 ? 0 : int(start) & (WIDTH - 1), back = part > 0 ? lead : 0;
  gh_origin = start + gh_cell_number(part) * gh_span - back;
  gh_offsets = column * WIDTH - lead + ivec4(0, 1, 2, 3);
  gh_at = gh_offsets.x + back;
  gh_end = part < gh_last_part ? gh_span - lead + back : part == gh_last_part ? gh_last_span + back : 0;
}

int gh_place_in_period(int offset) { return offset < 0 ? offset + gh_period : offset; }

int gh_position_at(int offset) {
  if (WIDTH > GH_SETS) return offset;
  return gh_quotient(gh_place_in_period(offset), gh_by_inner) - (offset < 0 ? gh_turn_positions : 0);
}

// The kernel may define GH_KEEP, which loads into place gh_kept what depends only on gh_block or gh_across.
#ifndef GH_KEEP
#define GH_KEEP
#endif
void gh_keep(int set) {
  gh_kept = set;
  GH_KEEP
}

#if MERGES
void gh_visit(int k) {}

team_type gh_partial(int at) { return gh_partials_load((SAMPLES + gh_origin + at) * GH_LANES + gh_this_lane); }

team_type gh_line_total() {
#if GH_ORDERED && TEAM == 1
  if (gh_at + 2 * gh_period < gh_end) {
    gh_check(is_associative(gh_partial(gh_at), gh_partial(gh_at + gh_period), gh_partial(gh_at + 2 * gh_period), 1), -1);
  }
#endif
  team_type total = gh_lane();
  for (int at = gh_at; at < gh_end; at += gh_period) total = gh_with_partial(total, gh_partial(at));
  return total;
}
#elif SHORT_ROW
// Four rows make whole steps, and which row a cell is in is known to the compiler.
void gh_visit(int k) {
  if (gh_origin + gh_at + k < gh_cell_count) {
    gh_this_set = (gh_at + k) / SHORT_ROW;
    gh_block = gh_invocation * WIDTH + gh_this_set;
    gh_position = (gh_at + k) % SHORT_ROW;
    gh_kept = gh_this_set;
    gh_cell(gh_origin + gh_at + k);
  }
}

void gh_run_cells(int part) {
  gh_origin = gh_invocation * WIDTH * SHORT_ROW;
  EACH_SET(gh_block = gh_invocation * WIDTH + (gh_origin + s * SHORT_ROW < gh_cell_count ? s : 0); gh_keep(s);)
  EACH_SHORT_STEP(gh_at = n * WIDTH; gh_step(min(gh_invocation * SHORT_ROW + n, gh_step_count - 1));)
}
#else
#define gh_line_total gh_lane

void gh_visit(int k) {
  if (k < SURE_CELLS || uint(gh_at + k) < uint(gh_end)) {
#if GH_SETS > 1
    gh_this_set = gh_kept = k;
#endif
    gh_across = gh_acrosses[k];
#if IS_FAR
    ivec2 halves = unpackInt2x32(gh_origin + (gh_at + k));
    gh_cell_high = halves.y;
    gh_position = gh_positions[k] & 0x7FFFFFFF;
    gh_cell(halves.x);
#else
    gh_position = gh_positions[k];
    gh_cell(gh_step_cell + k);
#endif
  }
}

void gh_run_cells(int part) {
  ivec4 positions = ivec4(gh_position_at(gh_offsets.x), gh_position_at(gh_offsets.y), gh_position_at(gh_offsets.z),
                          gh_position_at(gh_offsets.w));
  gh_acrosses = gh_offsets - positions * gh_inner;
  gh_positions = part * gh_part_positions + positions;
  EACH_SET(gh_across = gh_acrosses[s]; gh_keep(s);)
  for (; gh_has_turn; gh_at += gh_period) {
    gh_step(int((gh_origin + gh_at) >> (WIDTH / 2)));
    gh_positions += gh_turn_positions;
  }
}
#endif

#if !FINISHES
void gh_put(int set, team_type lane) { gh_totals_store((SAMPLES + set) * GH_LANES + gh_this_lane, lane); }
#endif

#if GH_ORDERED && TEAM > 1
shared team_type gh_tried[TEAM];

void gh_try_op(team_type total, int present) {
  gh_tried[team_rank] = total;
  team_barrier();
  if (team_rank >= 2 && team_rank < present) {
    gh_check(is_associative(gh_tried[team_rank - 2], gh_tried[team_rank - 1], total, 1), -1);
  }
}
#endif

void gh_main() {
  int invocation = gh_group * GH_GROUP_SIZE + team_rank;
#if SPREADS
  // Eight lanes go down eight cache lines, which are then fetched together, and the next 24 find theirs in the cache.
  if ((invocation | 31) < gh_invocations) invocation = (invocation & ~31) + (invocation & 7) * 4 + (invocation >> 3 & 3);
#endif
#if TEAM == 1
  if (invocation >= gh_invocations) return;
#endif
  int row = gh_quotient(invocation, gh_by_columns), column = invocation - row * gh_columns;
  int block = gh_quotient(row, gh_by_parts), part = row - block * gh_parts;
  gh_block = block;
  gh_find_part(block, part, column);
  EACH_SET(GH_EMPTY_SET(s))
#if GH_ORDERED && !MERGES
  EACH_SET(gh_totals_so_far[s] = gh_start; gh_have_totals[s] = gh_has_start && part == 0;
           extremes_note(gh_extremes[s], gh_start, true);)
#endif
#if !MERGES
  gh_run_cells(part);
#endif
#if GH_ORDERED && !FINISHES
#if MERGES
  if (invocation == 0) gh_totals_store(0, gh_partials_load(0));
#else
  if (invocation == 0) gh_totals_store(0, gh_first_value);
#endif
#endif
#if TEAM > 1
  // An ordered team takes consecutive parts, of which the last few may be empty.
  int present = GH_ORDERED == 1 ? min(gh_last_part + 1 - gh_group * TEAM % gh_parts, TEAM) : TEAM;
  for (gh_this_lane = 0; gh_this_lane < GH_LANES; gh_this_lane++) {
    team_type total = gh_line_total();
#if GH_ORDERED
    gh_try_op(total, present);
#endif
    team_scan(total, present);
    if (team_rank == 0) gh_put(gh_group, team_total);
    if (GH_LANES > 1) team_barrier();
  }
#elif GH_SETS > 1
  EACH_SET(gh_this_set = s;
           EACH_LANE(gh_this_lane = lane; gh_put(row * gh_period + gh_place_in_period(gh_offsets[s]), gh_lane());))
  gh_store_packs(invocation);
#elif FINISHES
  EACH_LANE(gh_this_lane = lane; gh_put(invocation, gh_line_total());)
#else
  for (gh_this_lane = 0; gh_this_lane < GH_LANES; gh_this_lane++) gh_put(invocation, gh_line_total());
#endif
#if GH_ORDERED
  gh_try_extremes();
#endif
}
