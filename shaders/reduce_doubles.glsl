// A lane of gpu.sum as a double, and what rounding has taken from it. Floats lose too little to count.
void gh_add(inout dvec2 total, float term) { total.x += double(term); }

void gh_add(inout dvec2 total, double term) {
  precise double sum = total.x + term, taken = sum - total.x;
  precise double lost = total.y + ((total.x - (sum - taken)) + (term - taken));
  total = dvec2(sum, lost);
}

uvec4 gh_words_of(dvec2 total) { return uvec4(unpackDouble2x32(total.x), unpackDouble2x32(total.y)); }

uvec4 gh_merge_doubles(uvec4 a, uvec4 b) {
  dvec2 total = dvec2(packDouble2x32(a.xy), packDouble2x32(a.zw) + packDouble2x32(b.zw));
  gh_add(total, packDouble2x32(b.xy));
  return gh_words_of(total);
}

double gh_double_of_doubles(uvec4 lane) {
  double sum = packDouble2x32(lane.xy);
  return (lane.w & 0x7FF00000u) == 0x7FF00000u ? sum : sum + packDouble2x32(lane.zw);
}

float gh_float_of_doubles(uvec4 lane) { return float(gh_double_of_doubles(lane)); }
