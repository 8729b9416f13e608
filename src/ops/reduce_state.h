// What a reduction folds, what is kept between its runs, and what it gives.
#pragma once

#include "device/program.h"
#include "ops/tuning.h"

typedef enum { REDUCE_SUM, REDUCE_MIN, REDUCE_MAX, REDUCE_ORDERED } ReduceKind;

enum { REDUCE_MAX_RESULTS = 8, REDUCE_MAX_LANES = 4 * REDUCE_MAX_RESULTS };

// A sum takes any types, an extreme one type of number, and an ordered fold one of any type.
typedef struct {
  ReduceKind kind;
  int result_count;
  const ElementType *results[REDUCE_MAX_RESULTS];
} ReduceSignature;

typedef struct {
  ReduceSignature signature;
  const ReduceTuning *tuning;
  ProgramDesc desc;
  struct PassProgram *programs; // made as they are needed
  const Program *last_program;  // that ran the kernel
  int64_t range_limit;          // of a whole reduction's program; 0 until that is made
  int most_steps;               // for one invocation; it falls if the driver cuts the kernel's loops
  bool may_be_wide, may_be_cut;
} Reducer;

typedef struct {
  Number lanes[REDUCE_MAX_LANES];
  int64_t position; // of an extreme, from 0; -1 for none
} Reduction;
