#pragma once

#include "ops/sort_job.h"

// Sorts short lines in one run: each key counts those that go before it. The buffers are within the device's reach.
bool sort_by_ranks(const SortJob *job);
