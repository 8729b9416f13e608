#include "platform/launcher.h"

#include <stdlib.h>

// MPI's own launchers come first in each list, since they may run inside a scheduler's job.
static int first_number(const char *const *names, int fallback) {
  for (; *names; names++) {
    const char *value = getenv(*names);
    if (value && *value) return (int)strtol(value, NULL, 10);
  }
  return fallback;
}

int launcher_size(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", NULL};
  return first_number(names, getenv("PMIX_RANK") || getenv("PMI_RANK") ? 0 : 1);
}

int launcher_place(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
                                      "PALS_LOCAL_RANKID",          "SLURM_LOCALID",   NULL};
  return first_number(names, -1);
}
