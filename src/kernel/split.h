// Reductions that are split over the world. Each process runs its share of the first axis, with the whole shape's
// indices and draws, and all join the results in the order of their ranks.
#pragma once

#include "kernel/kernel.h"

// A prepared call that is split over the world. The last two stand in for reducer_fold and reducer_along.
void kernel_agree_on_split(lua_State *L, KernelCall *call, bool is_on_device);
bool kernel_fold_split(const KernelCall *call, const UserCode *user, Reduction *result);
bool kernel_reduce_split(const KernelCall *call, const UserCode *user, const AxisReduction *job);
