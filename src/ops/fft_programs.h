// Runs the shaders of a Fourier transform. Each call overwrites `result`, of float2 or double2, from another buffer.
#pragma once

#include "device/buffer.h"
#include "ops/fft_plan.h"

// A buffer seen as {outer, length, inner}, to be transformed along the middle.
typedef struct {
  int length, inner;
  bool is_inverse;
  double scale; // of the results
} FftLines;

// What is left to do afterwards is along lines shorter by the pass's length, whose `inner` is greater by it.
bool fft_run_pass(Buffer *result, Buffer *source, const FftPass *pass, FftLines lines);

// As in shaders/fft_chirp.glsl.
typedef enum { CHIRP_MAKE, CHIRP_PAD, CHIRP_MULTIPLY, CHIRP_CROP } ChirpStep;

// `spectrum` is a line of the padded length, and only CHIRP_MULTIPLY reads it.
bool fft_run_chirp(Buffer *result, Buffer *source, Buffer *spectrum, ChirpStep step, FftLines lines);
