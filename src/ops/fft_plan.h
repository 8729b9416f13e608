// Cuts a transform into passes over memory, and each pass into stages in registers. It needs no device.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FFT_MAX_STAGES = 12, FFT_MAX_PASSES = 31 };

typedef struct {
  int most_radix;    // points that an invocation transforms in registers
  int most_prime;    // a length with a larger factor goes by Bluestein's method
  int group_size;    // that is aimed at
  int most_group;    // with more than one stage
  int tile_points;   // that a group holds between stages; 0 where a pass is one stage
  int least_columns; // side by side, where a line's points are not: they make one transfer
  int most_in_fours; // points that an invocation may hold in order to store four at once; only for floats
} FftTuning;

typedef struct {
  FftTuning floats, doubles, emulated; // the last for doubles, where those are emulated
  FftTuning small; // for fewer than `least_points`, where compiling the others costs more than it saves
  int64_t least_points;
} FftTunings;

// Where the device stores words as doubles, a pass of one stage may store four float2 at once.
typedef enum { STORES_SINGLY, STORES_FOUR_COLUMNS, STORES_FOUR_POINTS } FftStores;

// All that a pass's text depends on; see shaders/fft_pass.glsl. It has no padding, as it is a key.
typedef struct {
  int length, columns, group_size;
  int stages, radix[FFT_MAX_STAGES];
  FftStores stores;
  int has_rest;
  int loads_by_columns, stores_by_columns; // neighbouring invocations take neighbouring columns, not points
} FftPass;

bool fft_is_smooth(const FftTuning *tuning, int64_t length);
// A smooth length from `least` up, and not far above, that transforms quickly.
int64_t fft_convenient_length(const FftTuning *tuning, int64_t least);
// For a smooth `length` whose points lie `inner` apart. Returns the number of passes, which is at least 1.
int fft_plan(const FftTuning *tuning, int length, int64_t inner, FftPass passes[FFT_MAX_PASSES]);

// How many butterflies each invocation takes in a stage.
int fft_turns(const FftPass *pass, int stage);
