// Lua's trigonometry. GLSL's own is rough, fails on large angles and takes no doubles.
// Each polynomial is the fit with the least relative error over the range that is named.

const real lua_pi_real = real(3.14159265358979323846lf);

real lua_degrees(real x) { return x * real(57.295779513082320877lf); }

real lua_radians(real x) { return x * real(0.017453292519943295769lf); }

// Only: float
// pi / 2 in parts. All but the last are so short that their products with the count of a near angle are exact.
const vec4 lua_quarter_turn_real = vec4(1.5703125, 4.837512969970703e-4, 7.549533620476723e-8, 2.5633440682570896e-12);

// Only: double
// pi / 2 in parts. All but the last are so short that their products with the count of a near angle are exact.
const dvec4 lua_quarter_turn_real =
    dvec4(1.5707963267341256lf, 6.077100506303966e-11lf, 2.0222662487111665e-21lf, 8.4784276603689e-32lf);

// Only: float
const float lua_near_quarter_turns_real = 12800.0;

// Only: double
const double lua_near_quarter_turns_real = 1.6e6lf;

// What is left of x after the nearest multiple of a step, which is 1 or 2 quarter turns. The last two bits of `count`
// are the multiple's.
real lua_near_angle(real x, int quarters, out int count) {
  precise real4 step = -lua_quarter_turn_real * real(quarters);
  precise real rounded = fma(x, real(2 / quarters) * real(0.31830988618379067154lf), lua_rounder_real);
  precise real n = rounded - lua_rounder_real, rest = fma(n, step.w, fma(n, step.z, fma(n, step.y, fma(n, step.x, x))));
  count = lua_low_bits(rounded);
  return rest;
}

// Only: float, fused
float lua_near_angle(float x, int quarters, out int count) {
  precise vec3 step = vec3(-1.57079625, -7.54978942e-8, -5.39030295e-15) * float(quarters);
  precise float rounded = fma(x, float(2 / quarters) * 0.318309886, lua_rounder_real), n = rounded - lua_rounder_real;
  precise float rest = fma(n, step.z, fma(n, step.y, fma(n, step.x, x)));
  count = lua_low_bits(rounded);
  return rest;
}

// Only: float
// As lua_near_angle, for any finite x >= 0. Only 96 bits of 2 / pi matter: those before them give whole turns.
float lua_far_angle(float x, int quarters, out int count) {
  int e = lua_exponent(x), shift = e & 31;
  bool is_late = (e & 64) != 0;
  uvec4 words = is_late ? uvec4(0x220A94FEu, 0x13ABE8FAu, 0x9A6EE06Du, 0xB14ACC9Eu)
                        : uvec4(0x00000051u, 0x7CC1B727u, 0x220A94FEu, 0x13ABE8FAu);
  words = (e & 32) != 0 ? uvec4(words.yzw, is_late ? 0x21C820FFu : 0x9A6EE06Du) : words;
  uvec3 window = words.xyz << shift | words.yzw >> 1 >> (31 - shift);
  uint digits = floatBitsToUint(x) & 0x7FFFFFu | 0x800000u;
  uvec2 high, low;
  umulExtended(uvec2(digits), window.yz, high, low);
  uint middle = low.x + high.y, top = digits * window.x + high.x + uint(middle < low.x);
  int whole_bits = 3 - quarters;
  // 2^-32 of a turn, in two parts
  const vec2 tick = vec2(1.46291812e-9, -4.07094044e-17);
  precise float ticks = float(int(top << whole_bits) >> whole_bits), more = float(int(middle >> 1));
  precise float rest = fma(ticks, tick.x, fma(ticks, tick.y, more * (tick.x / 2147483648.0)));
  count = e < 0 ? 0 : int((top + (0x80000000u >> whole_bits)) >> (32 - whole_bits));
  return e < 0 ? x : rest;
}

// 2 / pi, after 55 zeros.
const uint lua_two_over_pi[39] = uint[](
    0x00000000u, 0x00000145u, 0xF306DC9Cu, 0x882A53F8u, 0x4EAFA3EAu, 0x69BB81B6u, 0xC52B3278u, 0x872083FCu,
    0xA2C757BDu, 0x778AC36Eu, 0x48DC7484u, 0x9BA5C00Cu, 0x925DD413u, 0xA32439FCu, 0x3BD63962u, 0x534E7DD1u,
    0x046BEA5Du, 0x768909D3u, 0x38E04D68u, 0xBEFC8273u, 0x23AC7306u, 0xA673E939u, 0x08BF177Bu, 0xF250763Fu,
    0xF12FFFBCu, 0x0B301FDEu, 0x5E2316B4u, 0x14DA3EDAu, 0x6CFD9E4Fu, 0x96136E9Eu, 0x8C7ECD3Cu, 0xBFD45AEAu,
    0x4F758FD7u, 0xCBE2F67Au, 0x0E73EF14u, 0xA525D4D7u, 0xF6BF623Fu, 0x1ABA10ACu, 0x06608DF8u);

// One step of a long product, lowest word first: the next word of `digits` times the 32 bits of 2 / pi from `bit` on.
uint lua_next_word(uvec2 digits, int bit, inout uvec2 carried) {
  uint window = lua_two_over_pi[bit >> 5] << (bit & 31) | lua_two_over_pi[(bit >> 5) + 1] >> 1 >> (31 - (bit & 31));
  uvec2 high, low;
  umulExtended(digits, uvec2(window), high, low);
  uint word = carried.x + low.x, some = high.x + uint(word < low.x), more = some + low.y, all = more + carried.y;
  carried = uvec2(all, high.y + uint(more < some) + uint(all < more));
  return word;
}

// Only: double
// As lua_near_angle, for any finite x >= 0. Only 192 bits of 2 / pi matter: those before them give whole turns.
double lua_far_angle(double x, int quarters, out int count) {
  int first = clamp(lua_exponent(x) + 1, 0, 1024), whole_bits = 3 - quarters;
  uvec2 digits = unpackDouble2x32(x) & uvec2(0xFFFFFFFFu, 0xFFFFFu) | uvec2(0u, 0x100000u), carried = uvec2(0u);
  lua_next_word(digits, first + 160, carried);
  lua_next_word(digits, first + 128, carried);
  uint fourth = lua_next_word(digits, first + 96, carried), third = lua_next_word(digits, first + 64, carried);
  uint second = lua_next_word(digits, first + 32, carried), top = lua_next_word(digits, first, carried);
  precise double steps = fma(double(int(top << whole_bits) >> whole_bits), 4294967296.0lf, double(second));
  steps += fma(double(fourth), 1.0lf / 4294967296.0lf, double(third)) * (1.0lf / 4294967296.0lf);
  precise double rest = steps * (lua_pi_real / 9223372036854775808.0lf);
  bool is_small = lua_top_bits(x) < 0x3FE80000;
  count = is_small ? 0 : int((top + (0x80000000u >> whole_bits)) >> (32 - whole_bits));
  return is_small ? x : rest;
}

// Only: float
// (sin(r) - r) / r^3 from x = r^2, for r within pi / 2 of 0.
float lua_sine_series(float x) { polynomial(x, -0.166666594, 0.00833306185, -0.000198092595, 2.6065e-6); }

// Only: double
// (sin(r) - r) / r^3 from x = r^2, for r within pi / 4 of 0.
double lua_sine_series(double x) {
  polynomial(x, -0.1666666666666663lf, 0.00833333333332174lf, -1.9841269829275318e-4lf, 2.7557313508839396e-6lf,
             -2.505072962445684e-8lf, 1.5895150662258577e-10lf);
}

// Only: float
// cos(r) from x = r^2, for r within 1 of 0.
float lua_cosine_series(float x) { polynomial(x, 1.0, -0.499999977, 0.0416664609, -0.00138829586, 2.41186424e-5); }

// Only: double
// cos(r) from x = r^2, for r within pi / 4 of 0.
double lua_cosine_series(double x) {
  polynomial(x, 1.0lf, -0.5lf, 0.04166666666666646lf, -0.0013888888888861082lf, 2.480158728361942e-5lf,
             -2.755731299349001e-7lf, 2.0875566329771296e-9lf, -1.135249610681047e-11lf);
}

real lua_near_sine(real r) {
  precise real square = r * r, sine = r * fma(square, lua_sine_series(square), real(1));
  return sine;
}

real lua_finite_or_nan(real x, real usual) {
  real nan = lua_nan_real();
  return lua_is_finite(x) ? usual : nan;
}

// As lua_near_angle, for any x.
real lua_any_angle(real x, int quarters, out int count) {
  real rest = lua_far_angle(abs(x), quarters, count);
  int sign = lua_top_bits(x) >> 31;
  count = (count ^ sign) - sign;
  return lua_finite_or_nan(x, lua_flip(rest, sign));
}

// What is left of x after the nearest number of quarter turns.
real lua_quadrant(real x, out int count) {
  real rest = lua_near_angle(x, 1, count);
  if (abs(x) >= lua_near_quarter_turns_real) rest = lua_any_angle(x, 1, count);
  return rest;
}

// Only: cpuArithmetic
// llvmpipe runs both sides of a branch, so the one that takes any angle is all that it gets.
real lua_quadrant(real x, out int count) { return lua_any_angle(x, 1, count); }

real2 lua_sin_cos(real x) {
  int count;
  precise real rest = lua_quadrant(x, count), square = rest * rest;
  real sine = lua_near_sine(rest), cosine = lua_cosine_series(square);
  bool is_odd = (count & 1) != 0;
  return real2(lua_flip(is_odd ? cosine : sine, count >> 1), lua_flip(is_odd ? sine : cosine, (count + 1) >> 1));
}

// The sine of r and some half turns. The series errs upward at its end, so that a right angle has exactly 1.
float lua_half_turns_sine(float r, int count) { return lua_flip(clamp(lua_near_sine(r), -1.0, 1.0), count); }

float lua_any_sine(float x) {
  int count;
  float rest = lua_far_angle(abs(x), 2, count), sine = lua_half_turns_sine(rest, count ^ (floatBitsToInt(x) >> 31));
  return lua_finite_or_nan(x, sine);
}

// Only: double
double lua_sin(double x) { return lua_sin_cos(x).x; }

// Only: float
float lua_sin(float x) {
  int count;
  float rest = lua_near_angle(x, 2, count), sine = lua_half_turns_sine(rest, count);
  if (lua_reaches(x, 2.0 * lua_near_quarter_turns_real)) sine = lua_any_sine(x);
  return sine;
}

// Only: float, cpuArithmetic
float lua_sin(float x) { return lua_any_sine(x); }

real lua_cos(real x) { return lua_sin_cos(x).y; }

real lua_tan(real x) {
  real2 both = lua_sin_cos(x);
  return lua_divide(both.x, both.y);
}

// Only: float
// (atan(t) - t) / t^3 from x = t^2, for t from 0 to 1.
float lua_atan_series(float x) {
  polynomial(x, -0.333331527, 0.199937729, -0.142110557, 0.106660064, -0.0755221825, 0.0432119104, -0.0163679601,
             0.00292070059);
}

// Only: double
// (atan(t) - t) / t^3 from x = t^2, for t from 0 to 1.
double lua_atan_series(double x) {
  polynomial(x, -0.3333333333333186lf, 0.1999999999975505lf, -0.1428571427133589lf, 0.11111110678767426lf,
             -0.09090901235567572lf, 0.0769221293143622lf, -0.06665860364741515lf, 0.05877307760459927lf,
             -0.05239232901645617lf, 0.04673949175097253lf, -0.04092636978683635lf, 0.03406778535054038lf,
             -0.025826758179266156lf, 0.016977992840786025lf, -0.009184524121341141lf, 0.003855954490677411lf,
             -0.0011640637236620414lf, 2.2302048044505368e-4lf, -2.0258342829136463e-5lf);
}

real lua_atan(real y, real x) {
  real rise = abs(y), run = abs(x);
  bool is_steep = rise > run;
  precise real slope = lua_divide(is_steep ? run : rise, is_steep ? rise : run), square = slope * slope;
  precise real angle = fma(slope * square, lua_atan_series(square), slope);
  angle = rise == run ? (rise == 0.0 ? rise : 0.25 * lua_pi_real) : angle;
  angle = is_steep ? 0.5 * lua_pi_real - angle : angle;
  angle = lua_top_bits(x) < 0 ? lua_pi_real - angle : angle;
  return isnan(x) || isnan(y) ? lua_nan_real() : lua_with_sign(angle, y);
}

real lua_other_side(real x) {
  precise real square = (1.0 - x) * (1.0 + x);
  return lua_sqrt(square);
}

real lua_asin(real x) { return lua_atan(x, lua_other_side(x)); }

real lua_acos(real x) { return lua_atan(lua_other_side(x), x); }
