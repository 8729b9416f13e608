// What a reduction keeps in each lane: the GLSL that fills it, and how the host reads it. For reduce.c.
#pragma once

#include "base/text.h"
#include "ops/reduce.h"

int lanes_count(const ReduceSignature *signature);

// Appends the prototypes of gh_fold_0 and the rest.
void lanes_declare(Text *text, const ReduceSignature *signature);
// Appends their bodies, and all that shaders/reduce.glsl needs. It takes a ReduceSignature.
void lanes_write(Text *text, const void *signature);

// A sum or an extreme, as far as the host has folded it. Start from {.result.position = -1}.
typedef struct {
  Reduction result;
  double lost[REDUCE_MAX_LANES]; // what rounding has taken from a sum
} LaneTotals;

// Takes in sets of lanes, which are 16 bytes each.
void lanes_fold(const ReduceSignature *signature, const void *sets, int64_t count, LaneTotals *totals);
Reduction lanes_result(const LaneTotals *totals);
