// Draws points into a buffer with no rasteriser, where the device's memory is the host's. llvmpipe spends over 100 ns
// on each point that it rasterises, and copies the buffer to a texture and back.
#pragma once

#include "device/draw.h"

// The cell outputs in which a program leaves each point: its box, then its colour.
enum { STAMP_SLOT_COUNT = 2 };
extern const Slot stamp_slots[STAMP_SLOT_COUNT];

bool stamps_suit(Blend blend, const ElementType *output);
// Runs a PROGRAM_CELLS whose last slots are those, and blends its points into the draw's one output, in their order.
bool stamps_draw(Program *program, const Draw *draw);
