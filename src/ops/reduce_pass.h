// Runs one pass of a reduction. For reduce.c.
#pragma once

#include "ops/reduce_plan.h"
#include "ops/reduce_state.h"
#include "ops/user_code.h"

typedef struct {
  Lines lines;
  PassPlan plan;
  Buffer *partials;  // the sets of lanes to merge; NULL to run the kernel
  int64_t first;     // the kernel's first cell, which is 0 unless there is just one line
  int64_t run_cells; // of this pass and its like together
  const void *zero;  // for an ordered fold of cells to start each line from; or NULL
  bool is_last_axis; // no other is still to be reduced
  bool finishes;     // it leaves the results, and else sets of lanes in `totals`
  Buffer *totals;
  Buffer *const *results;
  int result_count;
} Pass;

// Whether the results are of types that can be stored four at a time.
bool pass_may_pack(const Pass *pass);
// The pass's program, which the reducer keeps.
Program *pass_program(Reducer *reducer, const Pass *pass);
void pass_release_programs(Reducer *reducer);
bool pass_run(Reducer *reducer, const UserCode *user, const Pass *pass);
