// Lua's operators and conversions. lua/gpuhost/compiler/library.lua says how these paragraphs are read.

// Nothing sets it, and the driver cannot know that.
uniform int lua_zero;

int64_t lua_long(int x) { return int64_t(x); }

// Only: mesa
// Mesa 22 gives wrong answers when int64_t(x) is compared with a constant.
int64_t lua_long(int x) { return int64_t(uint(x) ^ 0x80000000u) - 0x80000000L; }

// Mesa 22 crashes on a built-in min of a max of 64-bit integers.
int64_t lua_min_long(int64_t a, int64_t b) { return b < a ? b : a; }

int64_t lua_max_long(int64_t a, int64_t b) { return a < b ? b : a; }

// With no test of order, which NVIDIA's driver would get wrong for NaN where the caller negates it.
bool lua_fits_integer(real x) { return lua_exponent(x) < 63 || x == -9223372036854775808.0; }

// Only: float, not cpuArithmetic
bool lua_fits_integer(float x) { return !lua_reaches(x, 9223372036854775808.0) || x == -9223372036854775808.0; }

bool lua_is_integer(real x) { return lua_fits_integer(x) && floor(x) == x; }

// A CPU converts to 32 bits several at a time, and to 64 one by one. Each part here is exact.
int64_t lua_to_integer(real x) {
  precise real high = trunc(x * (1.0 / 4294967296.0)), rest = x - high * 4294967296.0, middle = trunc(rest * 0.5);
  return (lua_long(int(high)) << 32) + (lua_long(int(middle)) << 1) + lua_long(int(rest - 2.0 * middle));
}

// Only: not cpuArithmetic, not emulatedDoubles
// NVIDIA's int64_t(float) stops at 32 bits.
int64_t lua_to_integer(real x) { return int64_t(double(x)); }

// Only: float, not cpuArithmetic, not emulatedDoubles
int64_t lua_to_integer(float x) {
  int64_t whole = lua_long(int(x));
  if (lua_reaches(x, 2147483648.0)) whole = int64_t(double(x));
  return whole;
}

// 0 for a float that is no subscript of any array.
int lua_subscript(real x) { return x >= 1.0 && x < 2147483648.0 && floor(x) == x ? int(x) : 0; }

// n >= 0 and d > 0
int lua_quotient(int n, int d) { return int(uint(n) / uint(d)); }

// Only: cpuArithmetic
// n >= 0 and d > 0. A CPU divides doubles several at a time, and integers one by one.
int lua_quotient(int n, int d) {
  precise double quotient = double(n) / double(d);
  return int(quotient);
}

int lua_floor_divide(int a, int b) {
  uint n = a < 0 ? 0u - uint(a) : uint(a), d = b < 0 ? 0u - uint(b) : uint(b), q = n / d;
  return int((a ^ b) < 0 ? 0u - q - uint(q * d != n) : q);
}

// Only: cpuArithmetic
// Only a divisor of -1 can give a quotient that an int does not hold.
int lua_floor_divide(int a, int b) {
  precise double quotient = double(a) / double(b);
  int rounded = int(quotient);
  return b == -1 ? int(0u - uint(a)) : rounded - int(quotient < double(rounded));
}

// n >= 0 and d > 0, given the halves of (2^64 - 1) / d. The top half of their product with n is at most one short.
int64_t lua_quotient_long(int64_t n, int64_t d, uint low, uint high) {
  uvec2 halves = unpackUint2x32(uint64_t(n));
  uint64_t middle = uint64_t(halves.y) * low + (uint64_t(halves.x) * low >> 32);
  uint64_t crossed = uint64_t(halves.x) * high + uint(middle);
  uint64_t q = uint64_t(halves.y) * high + (middle >> 32) + (crossed >> 32);
  return int64_t(q + uint64_t(uint64_t(n) - q * uint64_t(d) >= uint64_t(d)));
}

int64_t lua_floor_divide_long(int64_t a, int64_t b) {
  uint64_t n = uint64_t((a ^ a >> 63) - (a >> 63)), d = uint64_t((b ^ b >> 63) - (b >> 63)), q = n / d;
  return int64_t((a ^ b) < 0L ? 0UL - q - uint64_t(q * d != n) : q);
}

int64_t lua_shift_left(int64_t a, int64_t count) {
  uint64_t shifted = count < 0L ? uint64_t(a) >> (-int(count) & 63) : uint64_t(a) << (int(count) & 63);
  return count <= -64L || count >= 64L ? 0L : int64_t(shifted);
}

// A whole float as the nearest integer. NaN is the lowest, as it is for the limit of Lua's `for`.
int64_t lua_clipped(real x) {
  return lua_fits_integer(x) ? lua_to_integer(x) : int64_t(x > 0.0 ? 0x7FFFFFFFFFFFFFFFUL : 0x8000000000000000UL);
}

// A NaN on the left stays, and one on the right is passed over.
real lua_min(real a, real b) {
  precise bool is_less = b < a;
  precise real least = is_less ? b : a;
  return least;
}

real lua_max(real a, real b) {
  precise bool is_more = a < b;
  precise real most = is_more ? b : a;
  return most;
}

// a / b, for b from about 1 to 4. Its last two digits are unsure.
real lua_ratio(real a, real b) { return a / b; }

// Only: double, not cpuArithmetic
// a / b, for b from about 1 to 4.
double lua_ratio(double a, double b) {
  precise double inverse = lua_inverse(b), rough = a * inverse, better = fma(fma(-rough, b, a), inverse, rough);
  return better;
}

// 1 / x, for x from about 1 to 4: at least 22 bits of a float, and 44 of a double.
real lua_inverse(real x) { return 1.0 / x; }

// Only: double, not cpuArithmetic
// 1 / x, for x from about 1 to 4, to 44 bits. GLSL promises doubles no more than a float's precision.
double lua_inverse(double x) {
  precise double rough = double(1.0 / float(x)), better = fma(fma(-rough, x, 1.0lf), rough, rough);
  return better;
}

// A GPU divides by a rounded reciprocal, and only by numbers from 2^-126 to 2^126. A correction makes 6 / 3 exactly 2.
real lua_scaled_quotient(real a, real b) {
  real above = lua_is_normal(a) ? lua_mantissa(a) : a, below = lua_is_normal(b) ? lua_mantissa(b) : b;
  precise real inverse = lua_inverse(below), rough = above * inverse;
  precise real better = fma(lua_less_product(above, rough, below), inverse, rough);
  precise real special = real(float(above) / float(below));
  return lua_is_normal(a) && lua_is_normal(b) ? lua_scale(better, lua_exponent(a) - lua_exponent(b)) : special;
}

// The parts of a split product are lost below the normal numbers.
bool lua_splits_badly(float a, float b, float c) { return min(abs(a), min(abs(b), abs(c))) < 1e-30; }

// Only: fused
bool lua_splits_badly(float a, float b, float c) { return false; }

real lua_divide(real a, real b) { return lua_scaled_quotient(a, b); }

// Only: float
// The remainder is smaller than `a` unless something is zero, infinite, NaN or out of range.
float lua_divide(float a, float b) {
  precise float quotient = a / b, rest = lua_less_product(a, quotient, b);
  precise float better = fma(rest, 1.0 / b, quotient);
  if (lua_reaches(rest, abs(a)) || lua_splits_badly(a, b, quotient)) better = lua_scaled_quotient(a, b);
  return better;
}

// Only: cpuArithmetic
real lua_divide(real a, real b) { return a / b; }

// Only: float
// A GPU's square root may miss by a digit or two. One correction makes that of 25 exactly 5.
float lua_sqrt(float x) {
  precise float rough = sqrt(x), rest = fma(-rough, rough, x), better = fma(rest, 0.5 * inversesqrt(x), rough);
  precise bool is_ordinary = abs(rest) < x;
  return is_ordinary ? better : rough;
}

// Only: double
// A GPU's own may have just a float's precision. Each correction here adds 22 bits.
double lua_sqrt(double x) {
  int halved = lua_exponent(x) >> 1;
  double near_one = lua_shift(x, -2 * halved), slope = double(0.5 * inversesqrt(float(near_one)));
  precise double root = lua_shift(near_one * slope, 1);
  root = fma(fma(-root, root, near_one), slope, root);
  root = fma(lua_less_product(near_one, root, root), slope, root);
  return lua_is_negative(x) ? lua_nan_real() : lua_is_normal(x) ? lua_shift(root, halved) : x;
}

// Only: cpuArithmetic
real lua_sqrt(real x) { return sqrt(x); }

real lua_ldexp(real x, int n) { return lua_scale(lua_scale(x, n >> 1), n - (n >> 1)); }

int lua_frexp(real x) { return lua_is_normal(x) ? lua_exponent(x) + 1 : 0; }

real lua_fraction(real x) { return isinf(x) ? real(0) : x - trunc(x); }

// A turn of long division takes as many bits of the quotient as a rough reciprocal gets right. `rest` may be negative.
void lua_divide_further(inout real rest, inout int bits_left, real divisor, real inverse) {
  int bits = min(bits_left, lua_quotient_bits_real);
  precise real raised = rest * lua_shift(real(1), bits);
  rest = lua_less_product(raised, roundEven(raised * inverse), divisor);
  bits_left -= bits;
}

// rest * 2^bits_left, less a multiple of the divisor.
real lua_divide_out(real rest, int bits_left, real divisor, real inverse) {
  do lua_divide_further(rest, bits_left, divisor, inverse);
  while (bits_left > 0);
  return rest;
}

// Only: cpuArithmetic
// llvmpipe 22 counts all loops' turns in one variable, and LLVM follows that from one loop into the next in a time
// that doubles with each. It gives up at a loop inside a loop.
real lua_divide_out(real rest, int bits_left, real divisor, real inverse) {
  do {
    do lua_divide_further(rest, bits_left, divisor, inverse);
    while (bits_left > lua_quotient_bits_real);
  } while (bits_left > 0);
  return rest;
}

// fmod(a, b) for a, b >= 0, exactly. It works on the digits alone, so that nothing overflows or underflows.
real lua_long_division(real a, real b) {
  int gap = lua_exponent(a) - lua_exponent(b);
  real divisor = lua_mantissa(b), nan = lua_nan_real();
  precise real rest = lua_divide_out(lua_mantissa(a), max(gap, 0), divisor, lua_inverse(divisor));
  rest = abs(rest < 0.0 ? rest + divisor : rest) * lua_shift(real(1), lua_exponent(b));
  bool is_defined = all(bvec2(lua_is_finite(a), any(bvec2(lua_is_normal(b), isinf(b)))));
  return is_defined ? (gap < 0 ? a : rest) : nan;
}

// Only: float
const int lua_quotient_bits_real = 19;

// Only: double
const int lua_quotient_bits_real = 40;

real lua_fmod(real a, real b) { return lua_with_sign(lua_long_division(abs(a), abs(b)), a); }

// Only: float, not cpuArithmetic
// The quotient is right, or one too large, while it is short.
float lua_fmod(float a, float b) {
  precise float times = floor(fma(abs(a), 1.0 / abs(b), 0.25)), rest = lua_less_product(abs(a), times, abs(b));
  rest = rest < 0.0 ? rest + abs(b) : rest;
  if (lua_reaches(times, 524288.0) || abs(b) < 1e-30 || abs(b) > 1e30) rest = lua_long_division(abs(a), abs(b));
  return lua_with_sign(rest, a);
}

real lua_modulo(real a, real b) {
  real rest = lua_fmod(a, b);
  return rest != 0.0 && (rest < 0.0) != (b < 0.0) ? rest + b : rest;
}

real lua_modulo_power_of_two(real a, real b) {
  precise real rest = a - floor(a * (1.0 / b)) * b;
  return rest == 0.0 && lua_top_bits(a) < 0 ? -rest : rest;
}
