// A lane of gpu.sum for whole numbers: 64 bits as two words, low first.
void gh_add(inout uvec2 total, uvec2 term) {
  total += term;
  total.y += uint(total.x < term.x);
}
void gh_add(inout uvec2 total, int term) { gh_add(total, uvec2(term, term >> 31)); }
void gh_add(inout uvec2 total, uint term) { gh_add(total, uvec2(term, 0)); }
// One invocation has far fewer than 2^32 cells.
void gh_add(inout uvec2 total, bool term) { total.x += uint(term); }

uvec4 gh_words_of(uvec2 total) { return uvec4(total, 0, 0); }

uvec4 gh_merge_whole(uvec4 a, uvec4 b) {
  uvec2 total = a.xy;
  gh_add(total, b.xy);
  return gh_words_of(total);
}

#define gh_long_of_whole(lane) packInt2x32(ivec2((lane).xy))
