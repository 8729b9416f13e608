// Each invocation takes a run of consecutive elements, and TEAM runs make a tile. One pass finds the TOTALS of whole
// tiles; once those are scanned in their turn, the other carries them into each tile.
#if TEAM > 1
#define run TEAM_RUN // a constant, so that a run's loads are all under way at once
#endif
#define CHECK_SIGNED 1
#define CHECK_UNSIGNED 2
#define CHECK_NARROWING 3

#if ALONG_LINES
// `lines` holds the distance between a line's cells, its tiles in this pass, those with a total, and the invocations.
int line_start, totals_start;
#define cell_at(position) ((line_start + (position) * lines.x) / PACK)
#define tile_at(tile) (totals_start + (tile) * lines.x)

// Returns the invocation's tile in its line.
int find_line(int invocation) {
  int row = gh_quotient(invocation, by_inner), block = gh_quotient(row, by_tiles), across = invocation - row * lines.x;
  line_start = block * count * lines.x + across;
  totals_start = block * lines.z * lines.x + across;
  return row - block * lines.y;
}
#else
#define cell_at(position) ((position) / PACK)
#define tile_at(tile) (tile)
#endif

team_type sum = team_type(0);
bool has_sum = false;

#if HAS_OP
bool starts_line; // or follows on from what does
Extremes extremes = NO_EXTREMES;
#endif

void include_total(team_type total) {
#if HAS_OP
  extremes_note(extremes, total, !has_sum);
  if (has_sum) {
    total = team_combine(sum, total);
  } else if (!starts_line) {
    total = GH_OP_START(total);
  }
  sum = total;
  has_sum = true;
#else
  sum = team_combine(sum, total);
#endif
}

#if FLOATS_AS_PAIRS
void include(float item) { sum = pairs_plus(sum, item); }
#define result_of(sum) pairs_rounded(sum)
#define ZERO pairs_plus(vec4(0), zero)
#else
#define include(item) include_total(team_type(item))
#define result_of(sum) result_type(sum)
#define ZERO team_type(zero)
#endif

// A RAGGED run need not start or end with a whole pack, so the elements at its ends go singly.
#define head_of(first) (-(line_start + first) & 3)
#define SPARE (3 * RAGGED)

// Sets `sum` to the total of a whole run.
void add_up(int first) {
  int i = 0;
#if RAGGED
  for (; i < head_of(first); i++) include(single_source_load(line_start + first + i));
#endif
  for (; i < run - SPARE; i += PACK) {
    source_pack items = source_load(cell_at(first + i));
#if PACK == 4
    include(items.x);
    include(items.y);
    include(items.z);
    include(items.w);
#else
    include(items);
#endif
  }
#if RAGGED
  for (; i < run; i++) include(single_source_load(line_start + first + i));
#endif
}

#if !TOTALS
// Whether the step from `before` to `after` left the result's type.
bool overflows(team_type before, source_type item, team_type after) {
#if CHECK == CHECK_SIGNED
  return ((before ^ after) & (team_type(item) ^ after)) < team_type(0);
#elif CHECK == CHECK_UNSIGNED
  return after < before;
#elif CHECK == CHECK_NARROWING
  return team_type(result_type(after)) != after;
#else
  return false;
#endif
}

bool fits = true;
#if HAS_OP
// The op is tried on a total and the two items after it: the last of the run that made a difference.
team_type previous = team_type(0), tried_a = team_type(0);
source_type previous_item = source_type(0), tried_b = source_type(0), tried_c = source_type(0);
bool has_previous = false, has_tried = false;

void remember(team_type before, bool has_before, source_type item) {
  if (has_previous && (!has_tried || sum != before)) {
    tried_a = previous;
    tried_b = previous_item;
    tried_c = item;
    has_tried = true;
  }
  previous = before;
  previous_item = item;
  has_previous = has_before;
}
#endif

result_type advance(int index, source_type item) {
  team_type before = sum;
  bool is_needed = index < needed;
#if HAS_OP
  bool has_before = has_sum;
  if (is_needed) {
    include(item);
    remember(before, has_before, item);
  }
#else
  include(item);
#endif
  fits = fits && !(is_needed && overflows(before, item, sum));
  return result_of(EXCLUSIVE == 1 ? before : sum);
}

#if RAGGED
void write_singly(inout int i, int first, int end) {
  for (; i < end; i++) {
    single_result_store(line_start + first + i, advance(first + i, single_source_load(line_start + first + i)));
  }
}
#endif

void write_from(int first) {
#if IS_VECTOR_SUM
  // Vectors have no wider type to be summed in, so small items are kept apart from a large carry.
  team_type carry = sum;
  sum = team_type(0);
#endif
  int i = 0;
#if RAGGED
  write_singly(i, first, min(head_of(first), count - first));
#endif
  for (; i < run - SPARE && first + i < count - SPARE; i += PACK) {
    source_pack items = source_load(cell_at(first + i));
#if PACK == 4
    result_type x = advance(first + i, items.x);
    result_type y = advance(first + i + 1, items.y);
    result_type z = advance(first + i + 2, items.z);
    result_type w = advance(first + i + 3, items.w);
    result_store(cell_at(first + i), result_pack(x, y, z, w));
#elif IS_VECTOR_SUM
    result_store(cell_at(first + i), advance(first + i, items) + carry);
#else
    result_store(cell_at(first + i), advance(first + i, items));
#endif
  }
#if RAGGED
  write_singly(i, first, min(run, count - first));
#endif
#if HAS_OP
  if (has_tried) gh_check(is_associative(tried_a, team_type(tried_b), team_type(tried_c), 1), -2);
#endif
#if CHECK
  gh_check(fits, -1);
#endif
}
#endif

void gh_main() {
  int invocation = gh_group * GH_GROUP_SIZE + team_rank;
#if ALONG_LINES
  if (invocation >= lines.w) return;
  invocation = find_line(invocation);
#endif
  int first = invocation * run, tile = invocation / TEAM;
#if TEAM > 1 || TOTALS
  bool is_whole = first + run <= count;
#if HAS_OP
  starts_line = first == 0 && is_first_window && !has_zero;
#endif
  if (is_whole) add_up(first);
#if HAS_OP
  if (is_whole) { extremes_try(extremes, -2); }
#endif
#endif
#if TEAM > 1
  team_scan(sum, min(count / run - tile * TEAM, TEAM));
  sum = team_total;
#endif
#if TOTALS
  if (is_whole && invocation % TEAM == 0) result_store(tile_at(first_tile + tile), sum);
#else
  if (first >= count) return;
  sum = ZERO;
  has_sum = has_zero;
#if HAS_OP
  starts_line = true;
#endif
  if (first_tile + tile >= 0) include_total(carries_load(tile_at(first_tile + tile)));
#if TEAM > 1
  if (team_rank > 0) include_total(team_before);
#endif
  write_from(first);
#endif
}
