// Passes taints from a run's inputs to its outputs, and gives the run a record for its faults.
#pragma once

#include "device/linked.h"
#include "device/taint.h"

// Call before each dispatch or draw: what the program writes takes on the taint of all that is bound to it.
bool trace_run(Program *program);
// Call next if the program can fault, once its buffers are bound.
void trace_bind_faults(const Program *program);
// Call before a run that overwrites its cell outputs whole.
void trace_forget_outputs(const Program *program);
// For what the last run read and wrote besides its slots. An input may be NULL.
bool trace_input(const Buffer *buffer);
bool trace_output(Taint **taint);
