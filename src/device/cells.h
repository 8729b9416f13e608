// Writes gh_step, which runs gh_cell for one or several cells in a row and moves their elements. A memory instruction
// costs llvmpipe much the same whatever its size, so several elements travel as raw words in the widest that there is.
#pragma once

#include "device/linked.h"

// Whether a driver that takes a cell's input for constant could load it after an output has overwritten it.
bool cells_may_load_late(const Program *program);
Slot cell_carrier(Program *program, const Slot *slot);
void cells_append_step(Text *text, const Program *program);
