// One digit's pass for a GPU: a group of 256 takes a tile of keys. It either COUNTS the digits into the table, or
// orders the tile by digit in shared memory, so that neighbouring invocations write to neighbouring places.
#define ITEMS 16
#define TILE (TEAM * ITEMS)
#define FIRST (gh_group * TILE)
#define MY_TABLE_CELL (team_rank * tiles + first_tile + gh_group)
shared int by_digit[256];

#if COUNTS
void gh_main() {
  by_digit[team_rank] = 0;
  int digits[ITEMS];
  for (int k = 0; k < ITEMS; k++) digits[k] = digit_of(keys_load(min(FIRST + k * TEAM + team_rank, count - 1)));
  team_barrier();
  for (int k = 0; k < ITEMS; k++) {
    if (FIRST + k * TEAM + team_rank < count) atomicAdd(by_digit[digits[k]], 1);
  }
  team_barrier();
  table_store(MY_TABLE_CELL, by_digit[team_rank]);
}
#else
// A spare word after every 32 keeps consecutive items of one invocation clear of its neighbours' memory banks.
#define PADDED(i) ((i) + ((i) >> 5))
// An item is a key's digit above its index in the tile.
shared uint items[PADDED(TILE)];
// Each invocation counts 16 values of half a digit: value v in half v / 8 of the word in row v % 8.
shared uint counters[PADDED(8 * TEAM)];

// Orders the items, stably, by the four bits from `bit`.
void split(int bit) {
  uint mine[ITEMS], earlier[ITEMS];
  for (int row = 0; row < 8; row++) counters[PADDED(row * TEAM + team_rank)] = 0u;
  for (int k = 0; k < ITEMS; k++) {
    mine[k] = items[PADDED(team_rank * ITEMS + k)];
    int counter = PADDED(int(mine[k] >> bit & 7u) * TEAM + team_rank);
    earlier[k] = counters[counter];
    counters[counter] = earlier[k] + ((mine[k] >> bit & 8u) == 0u ? 1u : 0x10000u);
  }
  team_barrier();

  // Scan the counters, both halves at once; the upper halves come after all the lower ones.
  uint starts[8], total = 0u;
  for (int i = 0; i < 8; i++) {
    starts[i] = total;
    total += counters[PADDED(team_rank * 8 + i)];
  }
  team_scan(total, TEAM);
  uint before = (team_rank > 0 ? team_before : 0u) + (team_total << 16);
  for (int i = 0; i < 8; i++) counters[PADDED(team_rank * 8 + i)] = before + starts[i];
  team_barrier();

  for (int k = 0; k < ITEMS; k++) {
    uint ranks = earlier[k] + counters[PADDED(int(mine[k] >> bit & 7u) * TEAM + team_rank)];
    int rank = int((mine[k] >> bit & 8u) == 0u ? ranks & 0xFFFFu : ranks >> 16);
    items[PADDED(rank)] = mine[k];
  }
  team_barrier();
}

void gh_main() {
  int present = min(TILE, count - FIRST);
  by_digit[team_rank] = table_load(MY_TABLE_CELL);
  for (int k = 0; k < ITEMS; k++) {
    // What lies past the last key takes the last digit, and so stays behind every key.
    int i = k * TEAM + team_rank, digit = digit_of(keys_load(FIRST + min(i, present - 1)));
    items[PADDED(i)] = uint((i < present ? digit : 255) << 16 | i);
  }
  team_barrier();
  split(16);
  split(20);

  uint mine[ITEMS];
  for (int k = 0; k < ITEMS; k++) {
    int i = k * TEAM + team_rank;
    mine[k] = items[PADDED(i)];
    if (i > 0 && items[PADDED(max(i - 1, 0))] >> 16 != mine[k] >> 16) by_digit[mine[k] >> 16] -= i;
  }
  team_barrier();
  for (int k = 0; k < ITEMS; k++) {
    int i = k * TEAM + team_rank, index = FIRST + int(mine[k] & 0xFFFFu);
    if (i < present) place(by_digit[mine[k] >> 16] + i, keys_load(index), index);
  }
}
#endif
