#include "ops/fft_plan.h"

#include <math.h>
#include <sys/param.h>

#include "base/shape.h"
#include "ops/fft_butterfly.h"

enum { WARP = 32 };

bool fft_is_smooth(const FftTuning *tuning, int64_t length) {
  for (int factor = 2; factor <= tuning->most_prime; factor++) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

int64_t fft_convenient_length(const FftTuning *tuning, int64_t least) {
  static const int odd_parts[] = {1, 3, 5, 9, 15, 25, 0};
  int64_t best = INT64_MAX;
  for (const int *odd = odd_parts; *odd; odd++) {
    int64_t length = *odd;
    while (length < least) length *= 2;
    if (fft_is_smooth(tuning, *odd)) best = MIN(best, length);
  }
  return best;
}

// As `count` factors that do not rise, the first of which is as small as it can be.
static bool split_into(int n, int count, int most, int *factors) {
  if (count == 1) return (*factors = n) <= most;
  for (int factor = MAX((int)pow(n, 1.0 / count), 2); factor <= MIN(most, n); factor++) {
    if (n % factor != 0 || !split_into(n / factor, count - 1, factor, factors + 1)) continue;
    *factors = factor;
    return true;
  }
  return false;
}

// As few factors as may be, each a prime or at most `most`. Returns their number.
static int split(int n, int most, int *factors) {
  int primes[FFT_MAX_PASSES], prime_count = 0, count = 0;
  for (int left = n, prime; left > 1; left /= prime) {
    prime = least_prime_factor(left);
    if (prime > most) n /= primes[prime_count++] = prime;
  }
  if (n > 1 || prime_count == 0) {
    do count++;
    while (!split_into(n, count, most, factors));
  }
  for (int i = 0; i < prime_count; i++) factors[count++] = primes[i];
  return count;
}

int fft_turns(const FftPass *pass, int stage) {
  return (int)divide_rounding_up(pass->length / pass->radix[stage] * pass->columns, pass->group_size);
}

// The size that leaves the fewest invocations idle, of those that keep few points in each.
static int choose_group_size(const FftTuning *tuning, FftPass pass) {
  int64_t warps = divide_rounding_up((int64_t)pass.length * pass.columns, (int64_t)WARP * tuning->most_radix);
  int best = 0, least_work = INT32_MAX;
  for (pass.group_size = MIN((int)warps * WARP, tuning->most_group); pass.group_size <= tuning->most_group;
       pass.group_size += WARP) {
    int work = 0;
    for (int stage = 0; stage < pass.stages; stage++)
      work += fft_turns(&pass, stage) * pass.radix[stage] * pass.group_size;
    if (work > least_work) continue;
    least_work = work;
    best = pass.group_size;
  }
  return best;
}

static FftPass plan_pass(const FftTuning *tuning, int length, int rest, int64_t inner) {
  FftPass pass = {length, tuning->group_size, tuning->group_size, .has_rest = rest > 1};
  pass.stages = split(length, tuning->most_radix, pass.radix);
  if (length <= tuning->most_in_fours && inner == 1 && length % 4 == 0) pass.stores = STORES_FOUR_POINTS;
  if (4 * length <= tuning->most_in_fours && inner % 4 == 0) {
    pass.stores = STORES_FOUR_COLUMNS;
    pass.columns *= 4;
  }
  if (pass.stages == 1) return pass;
  pass.loads_by_columns = rest * inner >= tuning->least_columns;
  pass.stores_by_columns = inner >= tuning->least_columns;
  pass.columns = pass.loads_by_columns ? tuning->least_columns : 1;
  int points = MIN(tuning->group_size * pass.radix[0], tuning->tile_points);
  while (2 * pass.columns * length <= points) pass.columns *= 2;
  pass.group_size = choose_group_size(tuning, pass);
  return pass;
}

int fft_plan(const FftTuning *tuning, int length, int64_t inner, FftPass passes[FFT_MAX_PASSES]) {
  bool fits_whole = inner < tuning->least_columns && length <= tuning->tile_points;
  int most = !tuning->tile_points ? tuning->most_radix : tuning->tile_points / (fits_whole ? 1 : tuning->least_columns);
  int lengths[FFT_MAX_PASSES], count = split(length, most, lengths);
  // After a first length that 4 divides, every pass can store fours.
  for (int i = 1; i < count && lengths[0] % 4 != 0; i++) {
    int first = lengths[0];
    lengths[0] = lengths[i];
    lengths[i] = first;
  }
  for (int i = 0; i < count; inner *= lengths[i++]) {
    length /= lengths[i];
    passes[i] = plan_pass(tuning, lengths[i], length, inner);
  }
  return count;
}
