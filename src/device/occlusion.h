// Finds which of many opaque points can show. llvmpipe spends over 100 ns on each point that it rasterises, and a
// tenth of that on running the vertex stage alone; its memory is the host's, so the sifting is done here.
#pragma once

#include "device/linked.h"

bool occlusion_pays(int64_t points, Grid target);
// A new buffer of the indices of the points that can show, whose number replaces `*count`. NULL on failure.
Buffer *occlusion_sift(Program *program, int64_t *count, bool depth_test, Grid target);
