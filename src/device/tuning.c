#include "device/tuning.h"

#include <stddef.h>

const char *const device_kind_names[DEVICE_KIND_COUNT + 1] = {
    [DEVICE_SOFTWARE] = "software", [DEVICE_NVIDIA] = "nvidia",      [DEVICE_AMD] = "amd",
    [DEVICE_INTEL] = "intel",       [DEVICE_OTHER_GPU] = "hardware", [DEVICE_KIND_COUNT] = NULL,
};

static const Tuning tunings[DEVICE_KIND_COUNT] = {
    [DEVICE_SOFTWARE] = {.maps_buffers = true,
                         .reads_textures = true,
                         .stores_as_doubles = true,
                         .widens_vector_cells = true,
                         .runs_short_as_vertices = true,
                         .sifts_points = true,
                         .point_batch = 8192,
                         .checks_without_branches = true,
                         .tests_loops_last = true,
                         .pairs_light_turns = true,
                         .exact_division = true,
                         .cpu_arithmetic = true},
    [DEVICE_NVIDIA] = {.defers_frames = true},
    [DEVICE_AMD] = {.defers_frames = true},
    [DEVICE_INTEL] = {.defers_frames = true},
    [DEVICE_OTHER_GPU] = {.defers_frames = true},
};

const Tuning *tuning_for(DeviceKind kind) { return &tunings[kind]; }
