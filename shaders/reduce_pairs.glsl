// A lane of gpu.sum for floats, where doubles are slow: see float_pairs.glsl.
void gh_add(inout vec4 total, float term) { total = pairs_plus(total, term); }

uvec4 gh_words_of(vec4 total) { return floatBitsToUint(total); }

uvec4 gh_merge_pairs(uvec4 a, uvec4 b) { return gh_words_of(pairs_plus(uintBitsToFloat(a), uintBitsToFloat(b))); }

float gh_float_of_pairs(uvec4 lane) { return pairs_rounded(uintBitsToFloat(lane)); }

double gh_double_of_pairs(uvec4 lane) {
  dvec4 parts = dvec4(uintBitsToFloat(lane));
  return (parts.x + parts.y) * double(1.0 / PAIR_UP) + (parts.z + parts.w) * double(PAIR_DOWN);
}
