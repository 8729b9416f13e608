#include "device/tuning.h"

#include <stddef.h>

const char *const device_kind_names[DEVICE_KIND_COUNT + 1] = {
    [DEVICE_SOFTWARE] = "software", [DEVICE_NVIDIA] = "nvidia",      [DEVICE_AMD] = "amd",
    [DEVICE_INTEL] = "intel",       [DEVICE_OTHER_GPU] = "hardware", [DEVICE_KIND_COUNT] = NULL,
};

#define GPU_BINS .bin_bytes = 32768, .bin_groups = 1024, .bin_group_size = 256, .most_bin_turns = 256

static const Tuning tunings[DEVICE_KIND_COUNT] = {
    [DEVICE_SOFTWARE] = {.maps_buffers = true,
                         .reads_textures = true,
                         .stores_as_doubles = true,
                         .widens_vector_cells = true,
                         .runs_short_as_vertices = true,
                         .sifts_points = true,
                         .stamps_points = true,
                         .stamps_text = true,
                         .draw_batch = 8192,
                         .looping_lanes = 8,
                         .busy_invocations = 4096,
                         .bins_are_private = true,
                         .bin_bytes = 8192,
                         .bin_groups = 32,
                         .bin_group_size = 16,
                         .most_bin_turns = 8192,
                         .checks_without_branches = true,
                         .copies_uniforms = true,
                         .pairs_light_turns = true,
                         .fetches_slowly = true,
                         .exact_division = true,
                         .cpu_arithmetic = true},
    [DEVICE_NVIDIA] =
        {.busy_invocations = 1 << 18, GPU_BINS, .defers_frames = true, .fuses_products = true, .stages_loops = true},
    [DEVICE_AMD] = {.busy_invocations = 1 << 17, GPU_BINS, .defers_frames = true, .fuses_products = true},
    [DEVICE_INTEL] = {.busy_invocations = 1 << 16, GPU_BINS, .defers_frames = true, .fuses_products = true},
    [DEVICE_OTHER_GPU] = {.busy_invocations = 1 << 16, GPU_BINS, .defers_frames = true, .fuses_products = true},
};

const Tuning *tuning_for(DeviceKind kind) { return &tunings[kind]; }
