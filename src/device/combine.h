// Updates of a small buffer meet in bins first: the group's, in shared memory, or the invocation's own. Each
// invocation then runs many steps, and the bins are flushed to the buffer once, at its end.
#pragma once

#include "device/linked.h"

// Sets `bins` in the forms of the slots that gain from them in this run. False if there are none.
bool bins_choose(Program *program, int64_t cells, SlotForm *forms);
void bins_add_slots(Program *program);
void bins_define(Text *text, const Binding *binding);
void bins_append_main(Text *text, const Program *program);
// Sets the uniforms for a range of cells, and returns the steps that each invocation takes.
int64_t bins_start(Program *program, int64_t cells);
