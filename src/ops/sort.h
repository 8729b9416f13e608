// A stable sort of each line, with -0.0 equal to 0.0 and NaN last in both directions.
#pragma once

#include "ops/sort_job.h"

bool sort_lines(SortJob job);
