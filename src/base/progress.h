// A progress bar on standard error, drawn only when that is a terminal.
#pragma once

#include <stdint.h>

// `total` is 0 when the end is unknown: only the count is shown. `seconds` have passed since the start.
void progress_draw(const char *label, int64_t done, int64_t total, double seconds);
void progress_erase(void);

// Between these, the terminal is told what `label` is `doing` if that lasts two seconds. They do not nest.
void progress_wait_begin(const char *label, const char *doing);
void progress_wait_end(void);
