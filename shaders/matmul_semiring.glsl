// A semiring's add and mul, as `plus` and `times`, and `fold`, which adds one term to each of four sums.
// LEFT, RIGHT and SUM are the types of the two operands and of a sum, LEFT4 and so on their vectors, and USER_LEFT and
// so on what the user's functions take. WHOLE, LOWEST and HIGHEST describe SUM.
#if WHOLE || !SELECTS
#define least_of min
#define most_of max
#else
// llvmpipe's min and max spend two more instructions on a NaN in their first operand, which a sum never is.
SUM least_of(SUM sum, SUM x) { precise SUM least = x < sum ? x : sum; return least; }
SUM most_of(SUM sum, SUM x) { precise SUM most = x > sum ? x : sum; return most; }
SUM4 least_of(SUM4 sum, SUM4 x) { precise SUM4 least = mix(sum, x, lessThan(x, sum)); return least; }
SUM4 most_of(SUM4 sum, SUM4 x) { precise SUM4 most = mix(sum, x, greaterThan(x, sum)); return most; }
#endif
#if defined(SEMIRING_USER)
#ifdef KNOWN_ADD
#define plus(sum, term) KNOWN_ADD(sum, term)
#else
#define plus(sum, term) SUM(user_add(USER_SUM(sum), USER_SUM(term)))
#endif
#define times(x, y) SUM(user_mul(USER_LEFT(x), USER_RIGHT(y)))
#elif CHECKS_TERMS
SUM plus(SUM sum, SUM term) {
  SUM total = sum + term;
  gh_check(((sum ^ total) & (term ^ total)) >= SUM(0), -2);
  return total;
}
// A product that wraps is off by 2^64 or more, which even floats can tell.
SUM times(SUM x, SUM y) {
  SUM product = x * y;
  gh_check(abs(float(x) * float(y) - float(product)) < 1e18, -2);
  return product;
}
#define BY_COMPONENT
#elif defined(SEMIRING_ORDINARY)
#define plus(sum, term) ((sum) + (term))
#define times(x, y) ((x) * (y))
#elif defined(SEMIRING_BOOLEAN)
#define plus(sum, term) ((sum) | (term))
#define times(x, y) ((x) & (y))
#elif defined(SEMIRING_MAXMIN)
#define plus(sum, term) most_of(sum, term)
#if WHOLE
#define times(x, y) min(x, y)
#else
// A NaN counts as the lowest value. That depends on one operand alone, so a tile does it once for many terms.
SUM without_nan(SUM x) { precise SUM known = x > LOWEST ? x : LOWEST; return known; }
SUM4 without_nan(SUM4 x) { precise SUM4 known = mix(SUM4(LOWEST), x, greaterThan(x, SUM4(LOWEST))); return known; }
#define times(x, y) min(without_nan(x), without_nan(y))
#endif
#else
#ifdef SEMIRING_MINPLUS
#define plus(sum, term) least_of(sum, term)
#define toward_infinity max
#define INFINITE HIGHEST
#define OPPOSITE LOWEST
#else
#define plus(sum, term) most_of(sum, term)
#define toward_infinity min
#define INFINITE LOWEST
#define OPPOSITE HIGHEST
#endif
#if WHOLE
// A saturating sum. All but its last line depends on one operand alone, so a tile does it once for many terms.
SUM times(SUM x, SUM y) {
  SUM least = x == INFINITE ? SUM(0) : LOWEST - min(x, SUM(0));
  SUM most = x == INFINITE ? SUM(0) : HIGHEST - max(x, SUM(0));
  SUM bound = y == INFINITE ? INFINITE : OPPOSITE;
  return toward_infinity(x + min(max(y, least), most), bound);
}
#define BY_COMPONENT
#else
#define times(x, y) ((x) + (y))
#endif
#endif

#if defined(SEMIRING_USER) || defined(BY_COMPONENT)
SUM4 fold(SUM4 sum, LEFT x, RIGHT4 y) {
  return SUM4(plus(sum.x, times(x, y.x)), plus(sum.y, times(x, y.y)), plus(sum.z, times(x, y.z)), plus(sum.w, times(x, y.w)));
}
#else
#define fold(sum, x, y) plus(sum, times(y, x))
#endif
