// A program is compiled again, from the description that it kept, when a run's buffers call for another form.
#pragma once

#include "device/linked.h"

// Each gives the program to run with the buffers that are bound, which may be the same one. NULL on failure.
Program *variant_for_updates(Program *program, int64_t cells);
// Cell slots are to reach `cells` elements.
Program *variant_for_sizes(Program *program, int64_t cells);
