// Lua's exponentials, logarithms and powers. GLSL's own are rough, lose the special cases and take no doubles.
// Each polynomial is the fit with the least relative error over the range that is named.

const real lua_log_two_real = real(0.69314718055994530942lf);

// Only: float
// log 2, in two parts. The first is as short as lua_upper_half's.
const vec2 lua_log_two_parts_real = vec2(0.693115234375, 3.19461849e-5);

// Only: double
const dvec2 lua_log_two_parts_real = dvec2(0.6931471675634384lf, 1.2996506893889889e-8lf);

const real lua_log2_e_real = real(1.44269504088896340736lf);

// Only: float
// 2 log2(e), in two parts. The first is as short as lua_upper_half's.
const vec2 lua_two_log2_e_parts_real = vec2(2.884765625, 6.24456778e-4);

// Only: double
const dvec2 lua_two_log2_e_parts_real = dvec2(2.885390043258667lf, 3.851925982253235e-8lf);

// Only: float
// What rounding takes from 2 log2(e).
const float lua_two_log2_e_rest_real = 3.85192598e-8;

// Only: double
const double lua_two_log2_e_rest_real = 4.0710547481862066e-17lf;

// Only: float
// (2^x - 1 - x log 2) / x^2, for x within 1/2 of 0.
float lua_exp2_series(float x) {
  polynomial(x, 0.240226474, 0.0555036029, 0.0096185423, 0.00133912959, 0.000153195348);
}

// Only: double
// (2^x - 1 - x log 2) / x^2, for x within 1/2 of 0.
double lua_exp2_series(double x) {
  polynomial(x, 0.24022650695910072lf, 0.05550410866482164lf, 0.009618129107628331lf, 0.0013333558146400237lf,
             1.5403530393653638e-4lf, 1.5252733848997802e-5lf, 1.321548657822385e-6lf, 1.0178053602458246e-7lf,
             7.054981545086338e-9lf, 4.456383761893354e-10lf, 2.5615563578321528e-11lf);
}

// 2^x - 1, for x within 1/2 of 0.
real lua_exp2_less_one(real x) { return x * (lua_log_two_real + x * lua_exp2_series(x)); }

// 2^x, for x within 1/2 of 0.
real lua_near_exp2(real x) { return 1.0 + lua_exp2_less_one(x); }

// Only: float, fused
// 2^x, for x within 1/2 of 0. The GPUs that are known to fuse also have this to the last digit or two.
float lua_near_exp2(float x) { return exp2(x); }

// x * 2^n, for x near 1 and n well within twice the highest exponent. `rounded` is n + lua_rounder_real.
real lua_raise(real x, real rounded) {
  int n = lua_low_bits(rounded) - lua_low_bits(lua_rounder_real);
  precise real raised = lua_shift(x, n >> 1) * lua_shift(real(1), n - (n >> 1));
  return raised;
}

// e^x / 2^n, and the nearest such n with lua_rounder_real added.
real2 lua_exp_parts(real x) {
  precise real rounded = fma(x, lua_log2_e_real, lua_rounder_real), n = rounded - lua_rounder_real;
  precise real rest = fma(-n, lua_log_two_parts_real.y, fma(-n, lua_log_two_parts_real.x, x));
  return real2(lua_near_exp2(rest * lua_log2_e_real), rounded);
}

real lua_any_exp(real x) {
  real limit = real(lua_highest_exponent_real);
  real2 parts = lua_exp_parts(clamp(x, -limit, limit));
  return isnan(x) ? x : lua_raise(parts.x, parts.y);
}

real lua_exp(real x) { return lua_any_exp(x); }

// Only: float, not cpuArithmetic
float lua_exp(float x) {
  vec2 parts = lua_exp_parts(x);
  float result = lua_shift(parts.x, lua_low_bits(parts.y));
  if (lua_reaches(x, 86.0)) result = lua_any_exp(x);
  return result;
}

// Only: float, fused
// The GPU's own exp2, corrected for the rounding of its argument. Far out, the correction may be NaN.
float lua_exp(float x) {
  const float log_two_rest = -1.90465432e-9;
  precise float power = x * lua_log2_e_real, rough = exp2(power);
  precise float result = fma(rough, fma(-power, log_two_rest, fma(-power, lua_log_two_real, x)), rough);
  return isnan(result) ? rough : result;
}

// Only: float
// With s = (m - 1) / (m + 1), log2(m) is 2 log2(e) s + s^3 times this series in x = s^2. For s within 0.1716 of 0.
float lua_log2_series(float x) { polynomial(x, 0.961798274, 0.57675427, 0.430952644); }

// Only: double
double lua_log2_series(double x) {
  polynomial(x, 0.9617966939259756lf, 0.5770780163556753lf, 0.4121985830773721lf, 0.3205989040959421lf,
             0.26230757618213735lf, 0.22198878422503607lf, 0.19115899753283053lf, 0.19117484294148762lf);
}

// The e for which x / 2^e is within a factor of sqrt(2) of 1. |e| >= 126 unless x is positive and normal.
int lua_nearest_exponent(real x) {
  return (lua_top_bits(x) - lua_top_bits(real(0.70710678118654752440lf))) >> lua_top_digits_real;
}

// For x = m * 2^e with m near 1: e and log m. The first term of that is 2 s, or (m - 1) (1 - s).
real2 lua_log_parts(real x) {
  int e = lua_nearest_exponent(x);
  precise real m = lua_shift(x, -e), less = m - 1.0, s = lua_ratio(less, m + 1.0), square = s * s;
  precise real result = fma(s, fma(lua_log_two_real * square, lua_log2_series(square), -less), less);
  return real2(e, result);
}

real lua_log_or_special(real x, real usual) {
  real infinity = lua_infinity_real(), nan = lua_nan_real();
  real result = lua_top_bits(x) >= lua_top_bits(infinity) ? x : usual;
  result = lua_top_bits(x) < 1 << lua_top_digits_real ? -infinity : result;
  return lua_is_negative(x) ? nan : result;
}

real lua_log(real x) {
  real2 parts = lua_log_parts(x);
  precise real usual = fma(parts.x, lua_log_two_parts_real.x, fma(parts.x, lua_log_two_parts_real.y, parts.y));
  return lua_log_or_special(x, usual);
}

real lua_log2(real x) {
  real2 parts = lua_log_parts(x);
  return lua_log_or_special(x, parts.x + parts.y * lua_log2_e_real);
}

// x^n, for n from 0 to 63. It is exact if it can be.
real lua_whole_power(real x, int n) {
  precise real x2 = x * x, x4 = x2 * x2, x8 = x4 * x4, x16 = x8 * x8, one = real(1);
  precise real result = ((n & 1) != 0 ? x : one) * ((n & 2) != 0 ? x2 : one) * ((n & 4) != 0 ? x4 : one) *
                        ((n & 8) != 0 ? x8 : one) * ((n & 16) != 0 ? x16 : one) * ((n & 32) != 0 ? x16 * x16 : one);
  return result;
}

// A power of the base has a whole logarithm. One that is too large to tell from the next whole number may be rounded.
real lua_whole_log(real x, real base, real rough) {
  int whole = clamp(int(rough + 0.5), 0, 63);
  precise real power = lua_whole_power(base, whole);
  precise real slack = power > lua_rounder_real ? 2.0 / lua_rounder_real : real(0);
  precise bool is_power = abs(x - power) <= slack * power && lua_is_finite(power) && lua_is_finite(rough);
  return is_power ? real(whole) : rough;
}

real lua_log10(real x) { return lua_whole_log(x, real(10), lua_log(x) * real(0.43429448190325182765lf)); }

real lua_log_base(real x, real base) {
  return base == 1.0 ? lua_log(x) * lua_infinity_real() : lua_whole_log(x, base, lua_divide(lua_log(x), lua_log(base)));
}

// x^0.5, which differs from the square root at -0 and minus infinity
real lua_half_power(real x) { return isinf(x) || x == 0.0 ? abs(x) : lua_sqrt(x); }

// A power multiplies the error of log2(x), so that needs more digits than a number has. This gives it in two parts,
// the first of which suits lua_less_multiple. x is positive and normal.
real2 lua_fine_log2(real x) {
  int e = lua_nearest_exponent(x);
  precise real m = lua_shift(x, -e), less = m - 1.0, inverse = lua_inverse(m + 1.0), s = lua_ratio(less, m + 1.0);
  precise real square = s * s, upper = lua_upper_half(s), large = upper * lua_two_log2_e_parts_real.x;
  precise real lower = lua_less_multiple(less - 2.0 * upper, upper, less) * (inverse * (2.0 * lua_log2_e_real));
  precise real small = (upper * lua_two_log2_e_parts_real.y + lower) + s * square * lua_log2_series(square);
  precise real first = lua_upper_half(real(e) + large), second = ((real(e) - first) + large) + small;
  return real2(first, second);
}

// Only: fused
real2 lua_fine_log2(real x) {
  int e = lua_nearest_exponent(x);
  const real scale = 2.0 * lua_log2_e_real;
  precise real m = lua_shift(x, -e), less = m - 1.0, inverse = lua_inverse(m + 1.0), upper = less * inverse;
  precise real lower = fma(-upper, less, fma(real(-2), upper, less)) * inverse, s = upper + lower, square = s * s;
  precise real first = fma(upper, scale, real(e)), rest = fma(lower, scale, fma(upper, scale, real(e) - first));
  precise real second = fma(s, fma(square, lua_log2_series(square), lua_two_log2_e_rest_real), rest);
  return real2(first, second);
}

// Nearly always the nearest number to log x, as Lua's is. math.floor(math.log(25) / math.log(5)) turns on that.
real lua_fine_log(real x) {
  real2 parts = lua_fine_log2(x), two = lua_log_two_parts_real;
  precise real upper = lua_upper_half(parts.x), lower = (parts.x - upper) + parts.y;
  precise real usual = upper * two.x + (upper * two.y + lower * lua_log_two_real);
  return lua_log_or_special(x, usual);
}

// Lua divides for any base but these two, so its math.log(243, 3) falls short of 5.
real lua_fine_log_base(real x, real base) {
  real quotient = lua_divide(lua_fine_log(x), lua_fine_log(base)), whole = lua_whole_log(x, base, quotient);
  return base == 1.0 ? lua_log(x) * lua_infinity_real() : base == 2.0 || base == 10.0 ? whole : quotient;
}

// `usual` is |x|^y and `rough` its log2, unless x is zero or infinite, or the result far out of range.
real lua_power_or_special(real x, real y, real rough, real usual) {
  precise real size = abs(x), trend = (size - 1.0) * y, infinity = lua_infinity_real(), nan = lua_nan_real();
  bool is_normal = lua_is_normal(size);
  precise bool is_near = abs(rough) < 1.5 * lua_highest_exponent_real, grows = trend > 0.0, shrinks = trend < 0.0;
  precise bool is_whole = floor(y) == y, is_even = floor(0.5 * y) == 0.5 * y;
  precise bool is_one = any(equal(real2(y, isinf(y) ? size : x), real2(0, 1)));
  real result = grows ? infinity : shrinks ? real(0) : nan;
  result = is_normal ? (is_near ? usual : result) : result;
  int negative_bits = is_whole ? (is_even ? 0 : int(0x80000000u)) : is_normal ? 0x7FF80000 : 0;
  result = lua_with_top_bits(result, lua_top_bits(result) | (lua_top_bits(x) >> 31 & negative_bits));
  return is_one ? real(1) : result;
}

// Only the last sum here rounds by much, so a power that a number can hold exactly comes out so.
real lua_any_power(real x, real y) {
  // Adding this leaves as many bits after the point as half of the digits.
  const real coarse_rounder = real(lua_top_digits_real == 23 ? 6144.0 : 100663296.0);
  real size = abs(x);
  real2 parts = lua_fine_log2(size);
  precise real rough = y * (parts.x + parts.y), near = (rough + coarse_rounder) - coarse_rounder;
  precise real rounded = near + lua_rounder_real, upper = near - (rounded - lua_rounder_real);
  precise real lower = fma(y, parts.y, -lua_less_multiple(near, parts.x, y)), both = upper + lower;
  precise real rest = fma(upper, lua_log_two_parts_real.y, lower * lua_log_two_real);
  rest += both * both * lua_exp2_series(both);
  precise real digits = fma(upper, lua_log_two_parts_real.x, real(1)) + rest;
  return lua_power_or_special(x, y, rough, lua_raise(digits, rounded));
}

real lua_power(real x, real y) { return lua_any_power(x, y); }

// Only: float, fused
// Whole powers and square roots go the long way, since they are the ones that are expected to be exact. Their test is
// on the bits, which costs a GPU nothing where all lanes have one y.
float lua_power(float x, float y) {
  vec2 parts = lua_fine_log2(x);
  precise float rounded = fma(y, parts.x, lua_rounder_real), n = rounded - lua_rounder_real;
  precise float rest = fma(y, parts.y, fma(y, parts.x, -n));
  float result = lua_shift(exp2(rest), lua_low_bits(rounded));
  bool may_be_exact = lua_top_bits(y) << (((lua_top_bits(y) >> 23) + 10) & 31) == 0;
  bool is_special = abs(float(lua_nearest_exponent(x))) >= 126.0;
  if (may_be_exact || lua_reaches(n, 124.0) || is_special) result = lua_any_power(x, y);
  return result;
}

real lua_cosh(real x) {
  precise real root = lua_exp(0.5 * abs(x)), halved = 0.5 * root * root;
  return halved + lua_divide(real(0.25), halved);
}

real lua_tanh(real x) {
  precise real twice = -2.0 * abs(x);
  real less = twice > -0.34 ? lua_exp2_less_one(twice * lua_log2_e_real) : lua_exp(twice) - 1.0;
  return lua_with_sign(lua_divide(less, less + 2.0), x);
}

real lua_sinh(real x) { return lua_tanh(x) * lua_cosh(x); }
