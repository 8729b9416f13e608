// Tries whether the user's team_combine gives the same for both groupings of three values. The compiler's facts about
// it are those of lua/gpuhost/compiler/render/operation.lua.
#ifndef GH_OP_START
#define GH_OP_START(value) (value)
#endif
#define op_two gh_guard.y // keeps a loop rolled, as each turn has four copies of the op

#ifdef GH_OP_IS_PLAIN
#define is_associative(a, b, c, slack) true
#elif OP_IS_WHOLE
bool is_associative(team_type a, team_type b, team_type c, int slack) {
  return team_combine(team_combine(a, b), c) == team_combine(a, team_combine(b, c));
}
#else
#if OP_COMPONENTS == 1
#define op_largest(v) (v)
#elif OP_COMPONENTS == 2
#define op_largest(v) max((v).x, (v).y)
#elif OP_COMPONENTS == 3
#define op_largest(v) max(max((v).x, (v).y), (v).z)
#else
#define op_largest(v) max(max((v).x, (v).y), max((v).z, (v).w))
#endif
#define op_has_nan(v) isnan(dot(v, team_type(1)))

team_type op_known(team_type v) { return mix(v, team_type(0), isnan(v)); }
team_type op_larger(team_type a, team_type b) { return max(abs(op_known(a)), abs(op_known(b))); }

// Floats need only be close, beside the largest number involved. An infinity proves nothing, nor does a new NaN.
// `is_tight` is cleared if they are further apart than a few roundings of that number.
bool groupings_agree(team_type a, team_type b, team_type c, int slack, inout bool is_tight) {
  team_type ab = team_combine(a, b), bc = team_combine(b, c), left = team_combine(ab, c), right = team_combine(a, bc);
  team_type sizes = max(max(op_larger(a, b), op_larger(c, ab)), max(op_larger(bc, left), op_larger(left, right)));
  team_type gaps = abs(op_known(left) - op_known(right));
  if (isinf(op_largest(sizes)) || (op_has_nan(ab + bc + left + right) && !op_has_nan(a + b + c))) return true;
  is_tight = op_largest(gaps) <= OP_ROUNDINGS * op_largest(sizes);
  return isnan(left) == isnan(right) && op_largest(gaps) <= slack * (OP_ATOL + OP_RTOL * op_largest(sizes));
}

// Whole numbers stay, since they may be flags or keys.
team_type nudged(team_type v, float by) { return v + v * by * sign(fract(v)); }

bool is_associative(team_type a, team_type b, team_type c, int slack) {
#ifdef GH_OP_TAKES_ANY
  // Rounding can put the groupings on two sides of a jump, as in (a + b) % 1. It will not do so a little way off too.
  // Small values pass by the absolute tolerance whatever the op is. If they only just pass, they are tried enlarged: a
  // true difference grows with them, and the rounding of (1 + a) * (1 + b) - 1 does not.
  team_type operands = max(op_larger(a, b), op_larger(b, c));
  float size = float(op_largest(operands)), scale = 1.0;
  bool agree = false;
  for (int n = 0; n <= op_two && !agree; n++) {
    float by = float(n) / -8192.0;
    bool is_tight = true;
    agree = groupings_agree(nudged(a * scale, by), nudged(b * scale, 1.3 * by), nudged(c * scale, 1.7 * by), slack,
                            is_tight);
    bool enlarges = n == 0 && agree && !is_tight && size > 1e-30 && size < OP_TRIAL_SIZE;
    scale = enlarges ? OP_TRIAL_SIZE / size : scale;
    agree = agree && !enlarges;
  }
  return agree;
#else
  bool is_tight = true;
  return groupings_agree(a, b, c, slack, is_tight);
#endif
}
#endif

// An op that fails only on rare values tends to on the least, the greatest or the nearest to zero, or on NaN.
// So each run of values notes those, and tries them at its end.
#if defined(GH_OP_TAKES_ANY) && TRIES_EXTREMES
struct Extremes {
  team_type first, least, greatest, nearest, last;
};
#define NO_EXTREMES Extremes(team_type(0), team_type(0), team_type(0), team_type(0), team_type(0))

#if OP_IS_BOOL
#define op_key(v) int(v)
#elif OP_COMPONENTS > 1
#define op_key(v) dot(v, team_type(1))
#else
#define op_key(v) (v)
#endif
#if OP_IS_WHOLE
#define op_size(v) max(op_key(v), -op_key(v))
#define op_has_nan(v) false
#define op_gap(left, right) float(left != right)
#else
#define op_size(v) abs(op_key(v))
#define op_gap(left, right) (isnan(left) == isnan(right) ? float(op_largest(abs(op_known(left - right)))) : 1e30)
#endif

void extremes_note(inout Extremes seen, team_type value, bool is_first) {
  seen.first = is_first ? value : seen.first;
  seen.least = !is_first && op_key(seen.least) <= op_key(value) ? seen.least : value;
  seen.greatest = !is_first && op_key(seen.greatest) >= op_key(value) ? seen.greatest : value;
  // A NaN that has been noted is tested for by name: Mesa 26 lets a number replace it otherwise.
  bool is_nearer = op_has_nan(value) || op_size(value) < op_size(seen.nearest);
  seen.nearest = is_first || (is_nearer && !op_has_nan(seen.nearest)) ? value : seen.nearest;
  seen.last = value;
}

// Each triple keeps the order of the data, since an op on sorted keys is associative only so.
void extremes_try(Extremes seen, int site) {
  const int SLACK_AT_EXTREMES = 10; // where an op tends to lose the most digits
  team_type worst_a = seen.first, worst_b = seen.first, worst_c = seen.first;
  float widest = 0.0;
  for (int n = 0; n < 6 * op_two; n++) {
    team_type rare = n < 4 ? seen.least : n < 8 ? seen.greatest : seen.nearest;
    team_type a = (n & 2) == 0 ? seen.first : rare, b = (n & 3) == 0 ? seen.first : rare;
    team_type c = (n & 1) == 1 ? seen.last : rare;
    team_type left = team_combine(team_combine(a, b), c), right = team_combine(a, team_combine(b, c));
    float gap = op_gap(left, right);
    worst_a = gap > widest ? a : worst_a;
    worst_b = gap > widest ? b : worst_b;
    worst_c = gap > widest ? c : worst_c;
    widest = max(widest, gap);
  }
#if OP_IS_WHOLE
  gh_check(widest == 0.0, site);
#else
  gh_check(is_associative(worst_a, worst_b, worst_c, SLACK_AT_EXTREMES), site);
#endif
}
#else
#define Extremes bool
#define NO_EXTREMES false
#define extremes_note(seen, value, is_first)
#define extremes_try(seen, site)
#endif
