#include "ops/tuning.h"

static const LibraryTuning software = {
    .team = 1,
    .reduce = {.group_size = 32, .busy_groups = 16, .most_groups = 2048, .most_steps = 4096, .few_steps = 4096},
};

static const LibraryTuning any_gpu = {
    .team = 256,
    .reduce = {.group_size = 256, .busy_groups = 2048, .most_groups = 16384, .most_steps = 256, .few_steps = 1024},
};

const LibraryTuning *library_tuning(void) { return device_info()->kind == DEVICE_SOFTWARE ? &software : &any_gpu; }
