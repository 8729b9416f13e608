// Sorts short lines, of cells that lie `inner` apart. An invocation holds a part of a line, HELD keys, and counts for
// each how many of the line's go before it.
#define inner extents.x
#define line_length extents.y
#define parts extents.z

int line_start, first;
uvec2 orders[HELD];
int ranks[HELD], below_all;

keys_type key_at(int position) {
  int index = line_start + min(position, line_length - 1) * inner;
#if QUADS
  keys_pack four = keys_load(index >> 2);
  return (index & 2) == 0 ? ((index & 1) == 0 ? four.x : four.y) : ((index & 1) == 0 ? four.z : four.w);
#else
  return keys_load(index);
#endif
}

bool is_below(uvec2 a, uvec2 b) { return KEY_BYTES == 8 && a.y != b.y ? a.y < b.y : a.x < b.x; }

void tally(keys_type key, int position) {
  uvec2 order = order_of(key);
  bool is_earlier = uint(position) < uint(first);
#if HELD == 1
  ranks[0] += int(order == orders[0] ? is_earlier : is_below(order, orders[0]) && uint(position) < uint(line_length));
#else
  // A key of an earlier part wins ties, so it counts as one less. The least order then wraps round, and is counted apart.
  below_all += int(is_earlier && order == uvec2(0u));
  order -= uvec2(is_earlier, is_earlier && order.x == 0u);
  order |= uint(-int(uint(position) >= uint(line_length)));
  EACH_HELD(ranks[h] += int(is_below(order, orders[h]));)
#endif
}

void put(int position, keys_type key, int rank) {
  if (position >= line_length) return;
#if MOVES_KEYS
  sorted_keys_store(line_start + rank * inner, key);
#endif
#if VALUE_BYTES > 0
  sorted_values_store(line_start + rank * inner, value_at(line_start + position * inner, position));
#endif
}

void gh_cell(int cell) {
  int row = gh_quotient(cell, by_inner), block = gh_quotient(row, by_parts);
  // A GPU works out only once what all its lanes have in common.
  line_start = ONE_LINE == 1 ? 0 : block * line_length * inner + cell - row * inner;
  first = (row - block * parts) * HELD;
  below_all = 0;
  keys_type held[HELD];
  EACH_HELD(held[h] = key_at(first + h); orders[h] = order_of(held[h]); ranks[h] = 0;)
  EACH_HELD(EACH_OTHER(if (other < h) ranks[h] += int(orders[other] == orders[h]);))
  for (int k = QUADS == 1 ? -(line_start & 3) : 0; k < line_length; k += 4) {
#if QUADS
    keys_pack four = keys_load((line_start + k) >> 2);
    tally(four.x, k), tally(four.y, k + 1), tally(four.z, k + 2), tally(four.w, k + 3);
#else
    keys_type x = key_at(k), y = key_at(k + 1), z = key_at(k + 2), w = key_at(k + 3);
    tally(x, k), tally(y, k + 1), tally(z, k + 2), tally(w, k + 3);
#endif
  }
  EACH_HELD(put(first + h, held[h], ranks[h] + below_all);)
}
