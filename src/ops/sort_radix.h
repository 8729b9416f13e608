#pragma once

#include "ops/sort_job.h"

// The most elements that can be bound at once.
int64_t sort_window(const SortJob *job);
// The lines are contiguous. If there are several, they fit in one window.
bool sort_by_digits(const SortJob *job);
