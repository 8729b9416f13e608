// One digit's pass for a GPU: a group of 256 takes a tile of keys, a BATCH at a time, and each invocation looks after
// one digit. It either COUNTS the digits into the table, or orders each batch by digit in shared memory, so that
// neighbouring invocations write to neighbouring places.
shared int by_digit[256];

#if COUNTS
void gh_main() {
  by_digit[team_rank] = 0;
  team_barrier();
  find_tile(gh_group);
  for (int first = start; first < end; first += BATCH) {
    keys_type keys_read[ITEMS];
    EACH_ITEM(keys_read[k] = keys_load(min(first + IN_TURN, end - 1));)
    EACH_ITEM(if (IN_TURN_IS_BELOW(end - first)) atomicAdd(by_digit[digit_of(keys_read[k])], 1);)
  }
  team_barrier();
  table_store(table_cell(team_rank), by_digit[team_rank]);
}
#else
// Moves a word of each item from its AS_RANKED place to its rank, and reads the words back IN_TURN.
#define EXCHANGE(word, target) \
  team_barrier(); \
  EACH_ITEM(scratch[PADDED(ranks[k])] = word;) \
  team_barrier(); \
  EACH_ITEM(target = scratch[PADDED_IN_TURN];)

// Returns how many keys have this invocation's digit. `next` is where the first of them goes.
int scatter(int first, int present, int next) {
  int last = first + present - 1;
  uvec2 bits[ITEMS];
  EACH_ITEM(bits[k] = bits_of(keys_load(min(first + AS_RANKED, last)));)
  // What lies past the last key takes the last digit, and so stays behind every key.
  EACH_ITEM(ranks[k] = first + AS_RANKED <= last ? digit_of(key_of(bits[k])) : 255;)
  ivec2 span = rank_by_digit();
  by_digit[team_rank] = next - span.x - window.x;

  EXCHANGE(bits[k].x, bits[k].x)
#if KEY_BYTES == 8
  EXCHANGE(bits[k].y, bits[k].y)
#endif
  int places[ITEMS];
  EACH_ITEM(places[k] = by_digit[digit_of(key_of(bits[k]))] + k * TEAM + team_rank;)
#define IS_BOUND (IN_TURN_IS_BELOW(present) && uint(places[k]) < uint(window.y))
#if MOVES_KEYS
  EACH_ITEM(if (IS_BOUND) sorted_keys_store(places[k], key_of(bits[k]));)
#endif

#if VALUE_BYTES > 4
  // A wide value is fetched from where its key was.
  EXCHANGE(uint(min(first + AS_RANKED, last)), bits[k].x)
  EACH_ITEM(if (IS_BOUND) sorted_values_store(places[k], values_load(int(bits[k].x)));)
#elif VALUE_BYTES > 0
  EACH_ITEM(bits[k].x = uint(value_at(min(first + AS_RANKED, last), first + AS_RANKED - origin));)
  EXCHANGE(bits[k].x, bits[k].x)
  EACH_ITEM(if (IS_BOUND) sorted_values_store(places[k], values_type(bits[k].x));)
#endif
  team_barrier();
  return span.y;
}

void gh_main() {
  find_tile(gh_group);
  int next = table_load(table_cell(team_rank));
  for (int first = start; first < end; first += BATCH) next += scatter(first, min(BATCH, end - first), next);
}
#endif
