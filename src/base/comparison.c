#include "base/comparison.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

// Wide enough for every 64-bit integer.
static long double exactly(Number number) { return number.is_integer ? (long double)number.integer : number.real; }

void comparison_add(Comparison *comparison, Number actual, Number expected) {
  long double a = exactly(actual), e = exactly(expected);
  int64_t position = comparison->compared++;
  if (a == e || (isnan(a) && isnan(e))) return;
  bool finite = isfinite(a) && isfinite(e);
  double gap = finite ? (double)fabsl(a - e) : INFINITY;
  if (finite && gap <= comparison->atol + comparison->rtol * fabs((double)e)) return;
  if (comparison->misses++ > 0 && gap <= comparison->worst_gap) return;
  comparison->worst = position;
  comparison->worst_gap = gap;
  comparison->worst_actual = actual;
  comparison->worst_expected = expected;
}

enum { BLOCK = 1024 };

// True only if all are close. It has no branches and a fixed length, so that it is vectorised.
static bool float_block_is_close(const Comparison *comparison, const float *actual, const float *expected) {
  // A little tight: rounding must not pass what comparison_add would refuse.
  float rtol = (float)(0.999 * comparison->rtol), atol = (float)(0.999 * comparison->atol);
  int close = 1;
  for (int i = 0; i < BLOCK; i++) close &= fabsf(actual[i] - expected[i]) < atol + rtol * fabsf(expected[i]);
  return close;
}

void comparison_add_arrays(Comparison *comparison, const ElementType *actual_type, const void *actual,
                           const ElementType *expected_type, const void *expected, size_t count) {
  bool alike = actual_type->scalar == expected_type->scalar;
  size_t bytes = (size_t)actual_type->component->bytes;
  for (size_t first = 0; first < count; first += BLOCK) {
    size_t length = MIN(count - first, BLOCK);
    if (alike &&
        (memcmp((const char *)actual + first * bytes, (const char *)expected + first * bytes, length * bytes) == 0 ||
         (actual_type->scalar == SCALAR_FLOAT && length == BLOCK &&
          float_block_is_close(comparison, (const float *)actual + first, (const float *)expected + first)))) {
      comparison->compared += (int64_t)length;
      continue;
    }
    for (size_t i = first; i < first + length; i++)
      comparison_add(comparison, element_get(actual_type, actual, i), element_get(expected_type, expected, i));
  }
}
