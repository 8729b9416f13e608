// Reductions fused with a kernel. The kernel's text defines gh_cell, and only hands over what each cell gives:
//
//   void gh_fold_0(T value);   and gh_fold_1 ... for a sum of several results. T is the `glsl` of the result's type.
//
// The prototypes are supplied. A cell calls each once, unless it faults. For REDUCE_ORDERED the text also defines
//
//   T gh_op(T earlier, T later)
//
// which runs outside any cell. All adding, comparing and merging is done here, in lanes: one for each result of a sum,
// or for each of its components, and one in all for the other kinds.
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
  Program *program;
  int cell_width;
  int most_steps; // for one invocation; it falls if the driver cuts the kernel's loops
  bool is_light, may_be_cut;
} Reducer;

// The user's slots follow the library's.
enum { REDUCE_SLOT_COUNT = 3 };

// Makes the program, from a description that has only its label, version, user code and directives.
bool reducer_create(Reducer *reducer, ReduceKind kind, const ElementType *const *results, int result_count,
                    const ProgramDesc *desc);

typedef struct {
  Number lanes[REDUCE_MAX_LANES];
  int64_t position; // of an extreme, from 0; -1 for none
} Reduction;

// Runs a sum, a min or a max over `count` cells.
bool reducer_fold(Reducer *reducer, int64_t count, Reduction *result);

// An ordered fold's totals follow the value of one cell, to try the op on.
enum { REDUCE_SAMPLES = 1 };

typedef struct {
  Buffer *buffer; // for the caller to release; it has been read
  int64_t sets;   // of lanes, in index order; an ordered fold's lane is an element of its type
} ReduceTotals;

// Runs cells from `*first`, and moves that on. It waits once, and on a GPU takes all but the longest runs whole.
bool reducer_run(Reducer *reducer, int64_t *first, int64_t count, ReduceTotals *totals);
