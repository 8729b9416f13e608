// A lane of gpu.sum for floats, where doubles are slow: see float_pairs.glsl.
void gh_add(inout vec4 total, float term) { total = pairs_plus(total, term); }

uvec4 gh_words_of(vec4 total) { return floatBitsToUint(total); }

uvec4 gh_merge_pairs(uvec4 a, uvec4 b) { return gh_words_of(pairs_plus(uintBitsToFloat(a), uintBitsToFloat(b))); }
