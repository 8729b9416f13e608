// Runs compute programs, in as many dispatches as the device's limits ask for.
#pragma once

#include <signal.h>

#include "device/program.h"

// While this is set every dispatch fails, which stops a long job part of the way. A signal handler may set it.
extern volatile sig_atomic_t device_is_interrupted;
// The same, but only a long run of a user's kernel fails, at the end of a slice.
extern volatile sig_atomic_t device_stops_long_runs;

// A run that may take long is sent in several dispatches, so GLSL must go by gh_group and never by gl_WorkGroupID.

// Runs a PROGRAM_CELLS. Any count works, and so do cell slots past the storage-block limit. From 2^31 cells on,
// `cell` is the low half of the index and gh_cell_high the high half.
bool program_run_cells(Program *program, int64_t count);
// Runs a PROGRAM_GROUPS, with any number of groups below 2^31.
bool program_run_groups(Program *program, int64_t groups);
// Runs a PROGRAM_GROUPS whose gh_step(0) is cell `first`, with gh_step_count covering `count` cells. `first` is a
// multiple of 256. A range that is longer than program_range_limit, a power of two, may be slower. One that crosses a
// multiple of 2^31 needs GH_CROSSES_RANGES among the directives, which makes gh_cell_high the text's own to set.
bool program_run_range(Program *program, int64_t first, int64_t count, int64_t groups);
int64_t program_range_limit(const Program *program);
// Says how many cells the coming ranges have in all, for slicing and for the progress bar.
void program_set_extent(Program *program, int64_t cells);
// Says that the coming runs take about as long as a light look at this many elements, or with 0 that nobody knows.
// Very little is then done without waking llvmpipe's threads, however many groups there are.
void program_set_work(Program *program, int64_t elements);
// Runs a PROGRAM_WHOLE.
bool program_run_grid(Program *program, const int64_t groups[3]);
