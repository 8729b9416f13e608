// What a reduction keeps in each lane: the GLSL that fills it, and how the host reads it. For the reducer.
#pragma once

#include "base/text.h"
#include "ops/reduce_state.h"

int lanes_count(const ReduceSignature *signature);

// Appends what the kernel's text may use: gh_fold_0 and the rest, and the cell's place.
void lanes_declare(Text *text, const ReduceSignature *signature);
// Appends what lets an invocation keep this many sets of lanes, of which gh_this_set is the one in use.
void lanes_write_sets(Text *text, int sets);
// Appends the folds' bodies, and all that shaders/reduce.glsl needs. With `results` there is also gh_put(line, lane),
// which hands a finished lane to gh_give_0 or one of the rest.
void lanes_write(Text *text, const ReduceSignature *signature, Buffer *const *results);

// A sum or an extreme, as far as the host has folded it. Start from {.result.position = -1}.
typedef struct {
  Reduction result;
  double lost[REDUCE_MAX_LANES]; // what rounding has taken from a sum
} LaneTotals;

// Takes in sets of lanes, which are 16 bytes each.
void lanes_fold(const ReduceSignature *signature, const void *sets, int64_t count, LaneTotals *totals);
Reduction lanes_result(const LaneTotals *totals);
