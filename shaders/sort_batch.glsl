// A batch of keys in a GPU's sort: each invocation holds ITEMS of them in registers.
#define BATCH (TEAM * ITEMS)
// The place in the batch of this invocation's item k, when neighbours take neighbouring keys.
#define IN_TURN (k * TEAM + team_rank)
// A spare word after every 32 keeps one invocation's consecutive words clear of its neighbours' memory banks.
#define PADDED(i) ((i) + ((i) >> 5))
// These two put what depends on k where it needs no register for each item.
#define PADDED_IN_TURN (PADDED(team_rank) + PADDED(k * TEAM))
#define IN_TURN_IS_BELOW(limit) (team_rank < (limit) - k * TEAM)

#if !COUNTS
// It holds a batch, and before that the counters of up to 32 subgroups.
shared uint scratch[PADDED(16 * TEAM)];

// rank_by_digit takes each item's digit here, and leaves its place in the batch's stable order by digit. It returns
// where the digit team_rank starts in that order, and how many have it. It expects item k to be the batch's AS_RANKED.
int ranks[ITEMS];

// Given how many have the digit team_rank.
ivec2 span_of_digit(uint many) {
  team_scan(many, TEAM);
  return ivec2(team_rank > 0 ? team_before : 0u, many);
}
#endif
