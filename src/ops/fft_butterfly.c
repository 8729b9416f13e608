#include "ops/fft_butterfly.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

// A value is the number in its variable's name, t0 onwards.
typedef struct {
  Text *text;
  int count;
} Writer;

int least_prime_factor(int n) {
  for (int factor = 2; factor <= n / factor; factor++) {
    if (n % factor == 0) return factor;
  }
  return n;
}

PRINTF_LIKE(2) static int let(Writer *writer, const char *format, ...) {
  char expression[128];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(expression, sizeof expression, format, arguments);
  va_end(arguments);
  text_printf(writer->text, " complex t%d = %s;", writer->count, expression);
  return writer->count++;
}

// The cosine and sine of k / n of a turn, in units of 1e-18: whole numbers are written alike in every locale.
static long long cosine(int k, int n) { return llroundl(cosl(2 * M_PIl * k / n) * 1e18L); }
static long long sine(int k, int n) { return llroundl(sinl(2 * M_PIl * k / n) * 1e18L); }
#define CONSTANT "real(%llde-18lf)"

static int times_root(Writer *writer, int value, int k, int n) {
  if (8 * k % n != 0)
    return let(writer, "times(t%d, complex(" CONSTANT ", " CONSTANT "))", value, cosine(k, n), -sine(k, n));
  int eighths = 8 * k / n;
  if (eighths & 1) value = let(writer, "(t%d + times_minus_i(t%d)) * " CONSTANT, value, value, cosine(1, 8));
  if (eighths & 2) value = let(writer, "times_minus_i(t%d)", value);
  return eighths & 4 ? let(writer, "-t%d", value) : value;
}

// Points k and n - k meet the same cosines, and opposite sines.
static void transform_odd_prime(Writer *writer, int *values, int n) {
  int sums[FFT_MAX_RADIX], differences[FFT_MAX_RADIX], first = values[0];
  for (int k = 1; 2 * k < n; k++) {
    sums[k] = let(writer, "t%d + t%d", values[k], values[n - k]);
    differences[k] = let(writer, "times_minus_i(t%d - t%d)", values[k], values[n - k]);
    values[0] = let(writer, "t%d + t%d", values[0], sums[k]);
  }
  for (int j = 1; 2 * j < n; j++) {
    int even = first, odd = let(writer, "t%d * " CONSTANT, differences[1], sine(j, n));
    for (int k = 1; 2 * k < n; k++) {
      even = let(writer, "t%d + t%d * " CONSTANT, even, sums[k], cosine(j * k % n, n));
      if (k > 1) odd = let(writer, "t%d + t%d * " CONSTANT, odd, differences[k], sine(j * k % n, n));
    }
    values[j] = let(writer, "t%d + t%d", even, odd);
    values[n - j] = let(writer, "t%d - t%d", even, odd);
  }
}

static void transform(Writer *writer, int *values, int n);

// As a matrix of `rows`: down each column, then along each row. With sides that share no factor, Good's order of the
// points needs no roots in between.
static void transform_matrix(Writer *writer, int *values, int rows, int columns, bool is_coprime) {
  int n = rows * columns, matrix[FFT_MAX_RADIX] = {0}, line[FFT_MAX_RADIX] = {0};
  for (int x = 0; x < columns; x++) {
    for (int y = 0; y < rows; y++) line[y] = values[(y * columns + x * (is_coprime ? rows : 1)) % n];
    transform(writer, line, rows);
    for (int y = 0; y < rows; y++) matrix[y * columns + x] = times_root(writer, line[y], is_coprime ? 0 : x * y, n);
  }
  for (int y = 0; y < rows; y++) transform(writer, &matrix[y * columns], columns);
  for (int k = 0; k < n; k++) values[k] = matrix[k % rows * columns + (is_coprime ? k % columns : k / rows)];
}

static void transform(Writer *writer, int *values, int n) {
  if (n < 2) return;
  int prime = least_prime_factor(n), power = prime;
  while (n / power % prime == 0) power *= prime;
  if (n == 2) {
    int sum = let(writer, "t%d + t%d", values[0], values[1]);
    values[1] = let(writer, "t%d - t%d", values[0], values[1]);
    values[0] = sum;
  } else if (n == prime) {
    transform_odd_prime(writer, values, n);
  } else {
    int rows = power < n ? power : n % 8 == 0 ? 4 : prime;
    transform_matrix(writer, values, rows, n / rows, power < n);
  }
}

void fft_define_butterfly(Text *text, int radix) {
  Writer writer = {text};
  int values[FFT_MAX_RADIX] = {0};
  text_append(text, "#define BUTTERFLY(at) {");
  for (int k = 0; k < radix; k++) values[k] = let(&writer, "held[at + %d]", k);
  transform(&writer, values, radix);
  for (int k = 0; k < radix; k++) text_printf(text, " held[at + %d] = t%d;", k, values[k]);
  text_append(text, " }\n");
}

// Each root is the product of a fine one and a coarse one, so that few are worked out and no error builds up.
void fft_define_twiddle(Text *text, int radix, bool has_base) {
  Writer writer = {text};
  int fine[FFT_MAX_RADIX], fine_count = (int)ceil(sqrt(radix)), coarse = 0;
  text_append(text, "#define TWIDDLE(at, base, step, n, unit) {");
  for (int k = 0; k < radix; k++) {
    int low = k % fine_count;
    if (k == 0 && !has_base) continue;
    if (k == low) fine[k] = let(&writer, "root(base + %d * step, n, unit)", k);
    if (k > 0 && low == 0) coarse = let(&writer, "root(%d * step, n, unit)", k);
    int root = k == low ? fine[k] : low == 0 && !has_base ? coarse : let(&writer, "times(t%d, t%d)", fine[low], coarse);
    text_printf(text, " held[at + %d] = times(held[at + %d], t%d);", k, k, root);
  }
  text_append(text, " }\n");
}
