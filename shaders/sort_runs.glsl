// One digit's pass for a CPU: each invocation walks a tile of keys with counters of its own. It either COUNTS the
// digits into the table, or moves each key to the next place that the scanned table gives its digit. A tile that is
// ALONE in its line does both, and needs no table.
int next[DIGITS];

// Only a window of the results is bound.
void place(int position, keys_type key, int index) {
  position -= window.x;
  if (uint(position) >= uint(window.y)) return;
#if MOVES_KEYS
  sorted_keys_store(position, key);
#endif
#if VALUE_BYTES > 0
  sorted_values_store(position, value_at(index, index - origin));
#endif
}

void walk(bool moves) {
  for (int i = start & ~3; i < end; i += 4) {
    keys_pack four = keys_load(i >> 2);
    for (int lane = 0; lane < 4; lane++) {
      // A branch round the counter would cost more than counting nothing.
      bool is_key = uint(i + lane - start) < uint(end - start);
      int digit = digit_of(four[lane]), position = next[digit];
      next[digit] = position + int(is_key);
      if (moves) place(is_key ? position : -1, four[lane], i + lane);
    }
  }
}

void gh_main() {
  if (gh_invocation >= tiles_bound) return;
  find_tile(gh_invocation);
  for (int digit = 0; digit < DIGITS; digit++) next[digit] = COUNTS + ALONE > 0 ? 0 : table_load(table_cell(digit));
#if ALONE
  walk(false);
  for (int digit = 0, position = start; digit < DIGITS; digit++) {
    int many = next[digit];
    next[digit] = position;
    position += many;
  }
#endif
  walk(COUNTS == 0);
#if COUNTS
  for (int digit = 0; digit < DIGITS; digit++) table_store(table_cell(digit), next[digit]);
#endif
}
