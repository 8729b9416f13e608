// Writes the straight-line arithmetic of shaders/fft_stage.glsl, as macros on its array `held`.
#pragma once

#include <stdbool.h>

#include "base/text.h"

enum { FFT_MAX_RADIX = 64 };

// BUTTERFLY(at) replaces `radix` points, from held[at] on, with their transform.
void fft_define_butterfly(Text *text, int radix);
// TWIDDLE(at, base, step, n, unit) multiplies held[at + k] by root(base + k * step, n, unit), for each k below `radix`.
// Without `has_base`, the base is taken for 0.
void fft_define_twiddle(Text *text, int radix, bool has_base);

int least_prime_factor(int n);
