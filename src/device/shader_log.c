#include "device/shader_log.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static bool is_logging;
static clock_t began;

void shader_log_begin(const char *label, const char *text) {
  const char *setting = getenv("GPUHOST_LOG_SHADERS");
  is_logging = setting && *setting == '1';
  if (!is_logging) return;
  fprintf(stderr, "\n==== gpuhost program: %s\n%s\n==== gpuhost compiling\n", label, text);
  began = clock();
}

void shader_log_end(bool is_compiled) {
  if (!is_logging) return;
  fprintf(stderr, "\n==== gpuhost %s after %ld ms of processor time\n", is_compiled ? "compiled" : "refused",
          (long)((clock() - began) / (CLOCKS_PER_SEC / 1000)));
}
