// Copies and fills by shader, as a GPU does all of them. NVIDIA's driver has lost a glBufferSubData that followed a
// glClearBufferSubData, and its glCopyBufferSubData has a tenth of a shader's speed.
// A move may come between a program's bindings: it leaves those as they were, but changes the program in use.
#pragma once

#include "device/storage.h"

bool mover_copy(Storage *to, size_t to_offset, Storage *from, size_t from_offset, size_t bytes);
// The pattern has at most ELEMENT_MAX_BYTES.
bool mover_fill(Storage *to, size_t bytes, const void *pattern, int pattern_bytes);
