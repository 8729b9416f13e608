// How one pass of a reduction shares out its lines. For reduce.c.
//
// A block is the length * inner cells of one outer index. It is cut into parts, and `columns` invocations walk each
// part side by side: each takes a step of `width` cells in every turn, so together they read one unbroken period. A
// period is a multiple of `inner`, so a cell of a step stays on its line. What they leave is again lines, but shorter
// ones.
#pragma once

#include "base/shape.h"
#include "ops/tuning.h"

typedef struct {
  Lines lines;
  const ReduceTuning *tuning;
  int most_steps;
  bool is_ordered;  // each invocation's cells must be consecutive
  bool may_be_wide; // steps of four cells suit the kernel
  bool may_split;   // and so does a set of lanes for each of the four
  bool may_pack;    // if it leaves lines of 1 it finishes, and can store results in fours
  bool is_light;    // a cell is little work
  bool merges;      // its cells are sets of lanes, so it must leave fewer
  bool is_whole;    // there is one line, which is to get the same program at any length
} PassWish;

typedef struct {
  int width, team, group_size;
  int sets;       // of lanes in an invocation: one for each cell of a step if those lie on different lines
  int sure_cells; // at the start of any step that an invocation takes, which need no test that they are its own
  int short_row;  // the length of rows that an invocation takes four of, as one block; or 0
  bool is_brief;  // there are many invocations, and each has little to do
  int steps;      // in a part, for each invocation
  int64_t columns, parts;
  int64_t padded_parts; // an ordered team takes consecutive parts
  int64_t length;       // of the lines that are left
} PassPlan;

PassPlan pass_plan(const PassWish *wish);
