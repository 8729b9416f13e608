// Complex numbers, and roots of unity to the last digit or so. The driver's sin and cos are far coarser, and a table
// would cost a load for each.
#if IN_DOUBLES
#define real double
#define complex dvec2
#else
#define real float
#define complex vec2
#endif

complex times(complex a, complex b) { return complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
complex times_minus_i(complex a) { return complex(a.y, -a.x); }

// The cosine and sine of an angle within pi / 4 of 0, by Taylor's series.
complex cosine_and_sine(real x) {
  real u = x * x;
  const complex terms[] = complex[](
      -1.0 / complex(2, 6), 1.0 / complex(24, 120), -1.0 / complex(720, 5040),
#if IN_DOUBLES
      1.0 / complex(40320, 362880), -1.0 / complex(3628800, 39916800), 1.0 / complex(479001600, 6227020800.0lf),
      -1.0 / complex(87178291200.0lf, 1307674368000.0lf), 1.0 / complex(20922789888000.0lf, 355687428096000.0lf));
#else
      complex(0.993, 0.994) / complex(40320, 362880)); // a little less, to stand in for the next terms too
#endif
  complex sum = terms[terms.length() - 1];
  for (int i = terms.length() - 2; i >= 0; i--) sum = sum * u + terms[i];
  return complex(1.0, x) + sum * complex(u, u * x);
}

// exp(-2 pi i k / n) for k from 0 to n, where `unit` is pi / 2 / n. The quarter turns come off in integers, exactly.
complex root(int k, int n, real unit) {
  int quarters = int(float(k) * (4.0 / float(n)) + 0.5);
  complex w = cosine_and_sine(real(int(uint(quarters) * uint(n) - 4u * uint(k))) * unit);
  w = (quarters & 1) != 0 ? times_minus_i(w) : w;
  return (quarters & 2) != 0 ? -w : w;
}

#if SOURCE_IS_COMPLEX
complex load(int i) { return complex(source_load(i)); }
#else
complex load(int i) { return complex(real(source_load(i)), 0.0); }
#endif

#if STORES == 0 && STORES_DOUBLES
void store(int i, complex value) { result_store(i, packDouble2x32(floatBitsToUint(value))); }
#elif STORES == 0
void store(int i, complex value) { result_store(i, value); }
#endif
