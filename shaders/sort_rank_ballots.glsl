// Ranks a batch with subgroups of 8 to 64. Each takes a stretch of it, and finds the lanes that share a digit by
// voting on every bit.
#define AS_RANKED ((team_rank - subgroup_lane) * ITEMS + k * subgroup_width + subgroup_lane)
// Each subgroup has a row of counters in `scratch`, two digits to a word.
#define COUNTER(row, digit) scratch[(row) * 128 + ((digit) >> 1)]
#define HALF_SHIFT(digit) (16 * ((digit) & 1))

#if WIDE_SUBGROUPS
#define lanes_type uvec2
#define LANES(ballot) (ballot).xy
int lane_count(uvec2 lanes) { return bitCount(lanes.x) + bitCount(lanes.y); }
int first_lane(uvec2 lanes) { return lanes.x != 0u ? findLSB(lanes.x) : 32 + findLSB(lanes.y); }
#else
#define lanes_type uint
#define LANES(ballot) (ballot).x
#define lane_count bitCount
#define first_lane findLSB
#endif

lanes_type lanes_that_agree(int bit) {
  lanes_type with_bit = LANES(subgroupBallot(bit != 0));
  return bit != 0 ? with_bit : ~with_bit;
}

// Counts the digit in the subgroup's row, and returns how many came before this one there.
int count_digit(int digit) {
  lanes_type peers = LANES(subgroupBallot(true)) & lanes_that_agree(digit & 1) & lanes_that_agree(digit & 2) &
                     lanes_that_agree(digit & 4) & lanes_that_agree(digit & 8) & lanes_that_agree(digit & 16) &
                     lanes_that_agree(digit & 32) & lanes_that_agree(digit & 64) & lanes_that_agree(digit & 128);
  int before = lane_count(peers & LANES(gl_SubgroupLtMask));
  uint counted = 0u, more = uint(lane_count(peers)) << HALF_SHIFT(digit);
  if (before == 0) counted = atomicAdd(COUNTER(int(gl_SubgroupID), digit), more);
  subgroupBarrier();
  return before + int(subgroupShuffle(counted, uint(first_lane(peers))) >> HALF_SHIFT(digit) & 0xFFFFu);
}

shared int digit_starts[256];

ivec2 rank_by_digit() {
  int rows = int(gl_NumSubgroups);
  for (int i = team_rank; i < rows * 128; i += TEAM) scratch[i] = 0u;
  team_barrier();
  EACH_ITEM(ranks[k] |= count_digit(ranks[k]) << 8;)
  team_barrier();

  // Each counter becomes the sum of those above it.
  if (team_rank < 128) {
    uint total = 0u;
    for (int row = 0; row < rows; row++) {
      uint counted = scratch[row * 128 + team_rank];
      scratch[row * 128 + team_rank] = total;
      total += counted;
    }
    digit_starts[2 * team_rank] = int(total & 0xFFFFu);
    digit_starts[2 * team_rank + 1] = int(total >> 16);
  }
  team_barrier();
  ivec2 span = span_of_digit(uint(digit_starts[team_rank]));
  digit_starts[team_rank] = span.x;
  team_barrier();
  EACH_ITEM(int digit = ranks[k] & 255; uint above = COUNTER(int(gl_SubgroupID), digit) >> HALF_SHIFT(digit);
            ranks[k] = digit_starts[digit] + int(above & 0xFFFFu) + (ranks[k] >> 8);)
  return span;
}
