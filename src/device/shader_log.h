// With GPUHOST_LOG_SHADERS=1, each text goes to standard error before the driver sees it. So a driver's crash leaves
// its cause behind, and what a driver prints while it compiles falls between these two calls.
#pragma once

#include <stdbool.h>

void shader_log_begin(const char *label, const char *text);
void shader_log_end(bool is_compiled);
