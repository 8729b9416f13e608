// Moves bytes to, from and within device memory: by the driver's own commands where that is the host's memory, and
// otherwise by shader (mover.h), through staging memory (staging.h).
#pragma once

#include "device/storage.h"

// The device must not map buffers: there the host writes in place.
bool transfer_up(Storage *storage, size_t offset, size_t bytes, const void *data);
// Waits once for all of them. Fails if any work so far has, or the device was reset.
bool transfer_down(const Download *downloads, int count);
bool transfer_copy(Storage *to, size_t to_offset, Storage *from, size_t from_offset, size_t bytes);
// Repeats a pattern of at most ELEMENT_MAX_BYTES.
bool transfer_fill(Storage *storage, size_t bytes, const void *pattern, int pattern_bytes);
