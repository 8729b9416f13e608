// gpu.min and gpu.max, of numbers of the type gh_number_type. A lane is the best one's bits, then its cell as two
// words, low first; that is -1 if there is none.
gh_number_type gh_best = gh_number_type(0);
int gh_best_cell = -1;

void gh_fold_0(gh_number_type value) {
  bool is_better = value GH_BEATS gh_best || (gh_best_cell < 0 && !gh_is_nan(value));
  gh_best = is_better ? value : gh_best;
  gh_best_cell = is_better ? gh_folded_cell : gh_best_cell;
  gh_folded_cell++;
}

uvec4 gh_lane() {
  return uvec4(gh_bits_of(gh_best), gh_best_cell < 0 ? ivec2(-1) : ivec2(gh_first_cell + gh_best_cell, gh_cell_high));
}

// Both cells lie in one range, so their high words are equal.
uvec4 team_combine(uvec4 a, uvec4 b) {
  gh_number_type x = gh_number_of(a.xy), y = gh_number_of(b.xy);
  return b.w != ~0u && (a.w == ~0u || y GH_BEATS x || (y == x && b.z < a.z)) ? b : a;
}
