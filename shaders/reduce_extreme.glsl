// gpu.min and gpu.max, of numbers of the type gh_number_type. A lane is the best one's bits, then its position as two
// words, low first; that is -1 if there is none.
#if GH_IS_WHOLE && GH_IS_WIDE
#define gh_bits_of(v) unpackInt2x32(v)
#define gh_number_of(b) packInt2x32(ivec2(b))
#elif GH_IS_WHOLE
#define gh_bits_of(v) uvec2(v, 0)
#define gh_number_of(b) gh_number_type((b).x)
#elif GH_IS_WIDE
#define gh_bits_of(v) unpackDouble2x32(v)
#define gh_number_of(b) packDouble2x32(b)
#else
#define gh_bits_of(v) uvec2(floatBitsToUint(v), 0)
#define gh_number_of(b) uintBitsToFloat((b).x)
#endif
#if GH_IS_WHOLE
#define gh_is_nan(v) false
#else
#define gh_is_nan(v) isnan(v)
#endif
#define GH_NAN_BITS (GH_IS_WIDE == 1 ? uvec2(0, 0x7FF80000) : uvec2(0x7FC00000, 0))

GH_KEPT(gh_number_type, gh_bests, 0)
GH_KEPT(int, gh_best_positions, 0)
GH_KEPT(uint, gh_first_positions, 0)
#define gh_best gh_bests[gh_this_set]
#define gh_best_position gh_best_positions[gh_this_set]
#define gh_first_position gh_first_positions[gh_this_set]
#define GH_EMPTY_SET(s) gh_bests[s] = gh_number_of(GH_WORST_BITS); gh_best_positions[s] = -1; gh_first_positions[s] = ~0u;

// If nothing beats the worst number, the first that is no NaN equals it. Keeping that APART takes an instruction
// more, but shortens what each cell has to wait for.
void gh_fold_0(gh_number_type value) {
  bool is_better = value GH_BEATS gh_best || (GH_APART == 0 && gh_best_position < 0 && !gh_is_nan(value));
  gh_best = is_better ? value : gh_best;
  gh_best_position = is_better ? gh_position : gh_best_position;
  if (GH_APART == 1) gh_first_position = min(gh_first_position, uint(gh_position | -int(gh_is_nan(value))));
}

uvec4 gh_lane() {
  int position = gh_best_position < 0 ? int(gh_first_position) : gh_best_position;
  return uvec4(gh_bits_of(gh_best), position < 0 ? ivec2(-1) : ivec2(gh_first_cell + position, gh_cell_high));
}

// Both cells lie in one range, so their high words are equal.
uvec4 team_combine(uvec4 a, uvec4 b) {
  gh_number_type x = gh_number_of(a.xy), y = gh_number_of(b.xy);
  return b.w != ~0u && (a.w == ~0u || y GH_BEATS x || (y == x && b.z < a.z)) ? b : a;
}

#if FINISHES
// A line of NaN alone gives NaN at 0.
void gh_put(int line, uvec4 lane) {
  uvec2 bits = lane.w == ~0u ? GH_NAN_BITS : lane.xy;
  gh_give_0(line, gh_result_0_type(gh_number_of(bits)));
#if RESULTS > 1
  gh_give_1(line, int(lane.z) + 1);
#endif
}
#endif
