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
//
// Along a single axis, a cell may read its place from gh_block, gh_position and gh_across: its flat index, from 0, in
// the axes before that one, along it, and after it. Only the second changes in an invocation's loop.
#pragma once

#include "ops/reduce_state.h"
#include "ops/user_code.h"

// The description has only a label, a version, user code and directives, which must all outlive the reducer.
// Each run takes a `user`, of which only `apply` counts.
void reducer_init(Reducer *reducer, ReduceKind kind, const ElementType *const *results, int result_count,
                  const ProgramDesc *desc);
void reducer_release(Reducer *reducer);

typedef struct {
  Shape shape;   // of the cells
  unsigned axes; // a bit for each that goes, of which there is at least one; an ordered fold's are neighbours
  // New buffers with a cell for each line, of reducer_result_type; a sum of floats may go to doubles. An extreme may
  // have a second, of ints, for the positions from 1 along its one axis; its lines are not empty.
  Buffer *results[REDUCE_MAX_RESULTS];
  int result_count;
  const void *zero; // of an ordered fold
} AxisReduction;

const ElementType *reducer_result_type(const Reducer *reducer, int result);
// Leaves the results on the device.
bool reducer_along(Reducer *reducer, const UserCode *user, const AxisReduction *job);

// Runs a sum, a min or a max over `count` cells.
bool reducer_fold(Reducer *reducer, const UserCode *user, int64_t count, Reduction *result);

// An ordered fold's totals follow the value of one cell, to try the op on.
enum { REDUCE_SAMPLES = 1 };

typedef struct {
  Buffer *buffer; // for the caller to release; it has been read
  int64_t sets;   // of lanes, in index order; an ordered fold's lane is an element of its type
} ReduceTotals;

// Runs cells from `*first`, and moves that on. It waits once, and on a GPU takes all but the longest runs whole.
bool reducer_run(Reducer *reducer, const UserCode *user, int64_t *first, int64_t count, ReduceTotals *totals);
