// Ranks a batch through shared memory alone, half a digit at a time. An item there is its digit above its first place.
#define AS_RANKED IN_TURN
// Each invocation counts 16 values of half a digit: value v in half v / 8 of the word in row v % 8.
shared uint counters[PADDED(8 * TEAM)];
shared uint digit_counts[256];

// Orders the items, stably, by the four bits from `bit`. The last split leaves each one's rank at its first place.
void split(int bit, bool is_last) {
  uint mine[ITEMS], earlier[ITEMS];
#define MY_COUNTER counters[PADDED(team_rank) + int(mine[k] >> bit & 7u) * PADDED(TEAM)]
#define MY_SHIFT ((mine[k] >> bit & 8u) * 2u)
  for (int row = 0; row < 8; row++) counters[PADDED(team_rank) + row * PADDED(TEAM)] = 0u;
  EACH_ITEM(mine[k] = scratch[PADDED(team_rank * ITEMS) + k];)
  EACH_ITEM(earlier[k] = MY_COUNTER; MY_COUNTER = earlier[k] + (1u << MY_SHIFT);)
  team_barrier();

  // Scan the counters, both halves at once; the upper halves come after all the lower ones.
  uint total = 0u;
  for (int i = 0; i < 8; i++) total += counters[PADDED(team_rank * 8) + i];
  team_scan(total, TEAM);
  uint before = (team_rank > 0 ? team_before : 0u) + (team_total << 16);
  for (int i = 0; i < 8; i++) {
    uint counted = counters[PADDED(team_rank * 8) + i];
    counters[PADDED(team_rank * 8) + i] = before;
    before += counted;
  }
  team_barrier();

  EACH_ITEM(uint rank = (earlier[k] + MY_COUNTER) >> MY_SHIFT & 0xFFFFu;
            scratch[PADDED(int(is_last ? mine[k] & 0xFFFFu : rank))] = is_last ? rank : mine[k];)
  team_barrier();
}

ivec2 rank_by_digit() {
  digit_counts[team_rank] = 0u;
  team_barrier();
  EACH_ITEM(scratch[PADDED_IN_TURN] = uint(ranks[k] << 16 | IN_TURN); atomicAdd(digit_counts[ranks[k]], 1u);)
  team_barrier();
  for (int bit = 16; bit <= 20; bit += 4) split(bit, bit == 20);
  EACH_ITEM(ranks[k] = int(scratch[PADDED_IN_TURN]);)
  return span_of_digit(digit_counts[team_rank]);
}
