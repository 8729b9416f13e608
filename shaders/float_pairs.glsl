// Sums of floats with twice a float's digits and more than its range, made of floats alone.
// A pair is a float and what rounding took from it. A sum is two pairs: xy for ordinary terms, scaled up so that no
// remainder underflows, and zw for huge ones, scaled down so that no total overflows. Infinities go to z.
const float PAIR_HUGE = 281474976710656.0;   // 2^48
const float PAIR_UP = 16777216.0;            // 2^24
const float PAIR_DOWN = 72057594037927936.0; // 2^56

vec2 pair_of_sum(float a, float b) {
  precise float sum = a + b, taken = sum - a;
  precise float lost = (a - (sum - taken)) + (b - taken);
  return vec2(sum, lost);
}

// Adds to the second half something as small as it, and moves what it can to the first.
vec2 pair_settled(vec2 pair, float more) {
  precise float rest = pair.y + more, sum = pair.x + rest;
  precise float lost = rest - (sum - pair.x);
  return vec2(sum, lost);
}

vec2 pair_plus(vec2 a, float b) { return pair_settled(pair_of_sum(a.x, b), a.y); }

vec2 pair_plus(vec2 a, vec2 b) {
  vec2 rests = pair_of_sum(a.y, b.y);
  return pair_settled(pair_settled(pair_of_sum(a.x, b.x), rests.x), rests.y);
}

// The remainder of an infinity would be NaN.
vec2 pair_unless_infinite(vec2 pair, float plain) { return isinf(plain) ? vec2(plain, 0.0) : pair; }

vec4 pairs_plus(vec4 sum, float term) {
  precise float raised = term * PAIR_UP, lowered = term * (1.0 / PAIR_DOWN);
  if (abs(term) < PAIR_HUGE) return vec4(pair_plus(sum.xy, raised), sum.zw);
  return vec4(sum.xy, pair_unless_infinite(pair_plus(sum.zw, lowered), sum.z + lowered));
}

vec4 pairs_plus(vec4 a, vec4 b) {
  if (floatBitsToUint(b.z) != 0u) a.zw = pair_unless_infinite(pair_plus(a.zw, b.zw), a.z + b.z);
  return vec4(pair_plus(a.xy, b.xy), a.zw);
}

float pairs_rounded(vec4 sum) {
  if (floatBitsToUint(sum.z) == 0u) return sum.x * (1.0 / PAIR_UP);
  return pair_unless_infinite(pair_plus(sum.zw, sum.xy * (1.0 / (PAIR_UP * PAIR_DOWN))), sum.z).x * PAIR_DOWN;
}
