// The parts of a float or a double, and arithmetic that loses nothing. Tests on the bits are cheap where doubles are
// emulated, and no driver's liberties with NaN reach them.

// Only: float
// The word that holds the sign, the exponent and the first digits.
int lua_top_bits(float x) { return floatBitsToInt(x); }

// Only: double
// The word that holds the sign, the exponent and the first digits.
int lua_top_bits(double x) { return int(unpackDouble2x32(x).y); }

// Only: float
float lua_with_top_bits(float x, int bits) { return intBitsToFloat(bits); }

// Only: double
double lua_with_top_bits(double x, int bits) { return packDouble2x32(uvec2(unpackDouble2x32(x).x, bits)); }

// Only: float
const int lua_top_digits_real = 23;

// Only: double
const int lua_top_digits_real = 20;

const int lua_highest_exponent_real = (1 << (30 - lua_top_digits_real)) - 1;

// One below the lowest for zero, and one above the highest for infinity and NaN.
int lua_exponent(real x) { return ((lua_top_bits(x) & 0x7FFFFFFF) >> lua_top_digits_real) - lua_highest_exponent_real; }

bool lua_is_finite(real x) { return lua_exponent(x) <= lua_highest_exponent_real; }

bool lua_is_normal(real x) {
  return uint(lua_exponent(x) + lua_highest_exponent_real - 1) < uint(2 * lua_highest_exponent_real);
}

// x < 0, or else a NaN with its sign set.
bool lua_is_negative(real x) { return uint(lua_top_bits(x)) >= 0x80000000u + (1u << lua_top_digits_real); }

// !(abs(x) < limit), which NVIDIA's driver would make false for NaN.
bool lua_reaches(float x, float limit) {
  precise bool reaches = abs(x) >= limit || isnan(x);
  return reaches;
}

real lua_with_sign(real x, real model) {
  return lua_with_top_bits(x, (lua_top_bits(x) & 0x7FFFFFFF) | (lua_top_bits(model) & int(0x80000000u)));
}

// x * (-1)^n
real lua_flip(real x, int n) { return lua_with_top_bits(x, lua_top_bits(x) + (n << 31)); }

real lua_infinity_real() {
  return lua_with_top_bits(real(0), (2 * lua_highest_exponent_real + 1) << lua_top_digits_real);
}

real lua_nan_real() { return lua_with_top_bits(real(0), 0x7FF80000); }

// x * 2^n, where x and the result are normal.
real lua_shift(real x, int n) { return lua_with_top_bits(x, lua_top_bits(x) + (n << lua_top_digits_real)); }

// From 1 up to 2, with the sign of x, which is normal.
real lua_mantissa(real x) { return lua_shift(x, -lua_exponent(x)); }

// 2^n, or the nearest normal power.
real lua_two_to_real(int n) {
  return lua_shift(real(1), clamp(n, 1 - lua_highest_exponent_real, lua_highest_exponent_real));
}

// x * 2^n, for n up to twice the highest exponent.
real lua_scale(real x, int n) {
  precise real scaled = x * lua_two_to_real(n >> 1) * lua_two_to_real(n - (n >> 1));
  return scaled;
}

// Only: float
// Adding this to a small number rounds it to a whole one, which lua_low_bits then reads.
const float lua_rounder_real = 12582912.0;

// Only: double
// Adding this to a small number rounds it to a whole one, which lua_low_bits then reads.
const double lua_rounder_real = 6755399441055744.0lf;

// Only: float
// Only the last 22 are the number's.
int lua_low_bits(float x) { return floatBitsToInt(x); }

// Only: double
int lua_low_bits(double x) { return int(unpackDouble2x32(x).x); }

// Only: float
// The upper half of the digits: its product with another half is exact.
float lua_upper_half(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0xFFFFF000u); }

// Only: double
// The upper half of the digits: its product with another half is exact.
double lua_upper_half(double x) { return packDouble2x32(unpackDouble2x32(x) & uvec2(0xF8000000u, 0xFFFFFFFFu)); }

// a - factor * b, where they nearly cancel and the factor is as short as lua_upper_half's, unless fma is fused.
real lua_less_multiple(real a, real factor, real b) {
  precise real upper = lua_upper_half(b), rest = (a - factor * upper) - factor * (b - upper);
  return rest;
}

// Only: fused
real lua_less_multiple(real a, real factor, real b) {
  precise real rest = fma(-factor, b, a);
  return rest;
}

// a - b * c, where they nearly cancel, with no rounding of the product.
real lua_less_product(real a, real b, real c) {
  precise real upper = lua_upper_half(b), lower = b - upper;
  return lua_less_multiple(lua_less_multiple(a, upper, c), lower, c);
}

// Only: fused
real lua_less_product(real a, real b, real c) { return lua_less_multiple(a, b, c); }
