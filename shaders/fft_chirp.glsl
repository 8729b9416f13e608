// The steps between the transforms of Bluestein's method, which makes a transform of any `points` a convolution of a
// convenient length, `padded`. Buffers are {outer, points or padded, inner}, and an invocation makes one cell.

// exp(-pi i k^2 / points). `reciprocal` is 2^64 / (2 * points), by which k^2 loses its whole turns in 32 bits.
complex chirp(int k) {
  uint period = 2u * uint(points), fraction, turns, unused;
  umulExtended(uint(k), reciprocal.x, fraction, unused);
  umulExtended(uint(k), uint(k) * reciprocal.y + fraction, turns, unused);
  uint left = uint(k) * uint(k) - turns * period;
  return root(int(left >= period ? left - period : left), int(period), unit);
}

void gh_main() {
  int cell = gh_invocation;
  if (cell >= cells) return;
  int line = gh_quotient(cell, by_inner), outer = gh_quotient(line, by_length);
  int k = line - outer * (STEP == 3 ? points : padded);
#if STEP == 0
  // What the lines are convolved with.
  k = min(k, padded - k);
  store(cell, k < points ? chirp(k) * complex(1.0, -1.0) : complex(0.0));
#elif STEP == 1
  complex value = complex(0.0);
  if (k < points) value = times(load(cell - outer * (padded - points) * inner) * complex(1.0, conjugator), chirp(k));
  store(cell, value);
#elif STEP == 2
  store(cell, times(load(cell), spectrum_load(k) * scale));
#else
  store(cell, times(load(cell + outer * (padded - points) * inner), chirp(k)) * complex(scale, scale * conjugator));
#endif
}
