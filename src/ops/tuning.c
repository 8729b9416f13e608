#include "ops/tuning.h"

#define TILE(rows_, columns_, ...)                                                                                     \
  { .rows = (rows_), .columns = (columns_), __VA_ARGS__ }
#define LANES(down, across) .lanes_down = (down), .lanes_across = (across)
#define WARPS(down, across) .warps_down = (down), .warps_across = (across)

// llvmpipe runs eight lanes at once and pays dearly for each load, so it gets large tiles and no shared memory.
static const TileChoices software_light = {{TILE(16, 16, .depth = 4, LANES(2, 4), WARPS(1, 1)), 4e6},
                                           {TILE(8, 8, .depth = 4, LANES(4, 2), WARPS(1, 1)), 3e4},
                                           {TILE(4, 4, .depth = 4, LANES(8, 1), WARPS(1, 1)), 3e4},
                                           {TILE(1, 4, .depth = 4, LANES(1, 8), WARPS(1, 1)), 3e4}};
static const TileChoices software_heavy = {{TILE(12, 12, .depth = 4, LANES(2, 4), WARPS(1, 1)), 1e8},
                                           {TILE(4, 4, .depth = 4, LANES(2, 4), WARPS(1, 1)), 3e4},
                                           {TILE(2, 4, .depth = 4, LANES(8, 1), WARPS(1, 1)), 3e4}};

#define SHARED_4X4(depth_)                                                                                             \
  { TILE(4, 4, .depth = (depth_), LANES(4, 8), WARPS(4, 2), .stages = 2), 2e6 }
#define FEW_COLUMNS                                                                                                    \
  { TILE(1, 4, .depth = 8, LANES(32, 1), WARPS(2, 1)), 2e6 }
#define FEW_ROWS                                                                                                       \
  { TILE(1, 4, .depth = 8, LANES(1, 32), WARPS(1, 2)), 2e6 }

static const TileChoices gpu_light = {
    {TILE(8, 8, .depth = 8, LANES(4, 8), WARPS(4, 2), .stages = 2), 1e9}, SHARED_4X4(16), FEW_COLUMNS, FEW_ROWS};
static const TileChoices gpu_heavy = {SHARED_4X4(8)};

// The first of each was the quickest of those timed: for floats on an H100, and for doubles on an H200.
static const TileChoices nvidia_light = {
    {TILE(16, 8, .depth = 8, LANES(4, 8), WARPS(2, 2), .stages = 2), 1e9}, SHARED_4X4(16), FEW_COLUMNS, FEW_ROWS};
static const TileChoices nvidia_double = {{TILE(8, 8, .depth = 16, LANES(4, 8), WARPS(4, 2), .stages = 1), 1e9},
                                          SHARED_4X4(8)};

// Intel's chips have 128 registers for eight lanes, and most of them emulate longs.
static const TileChoices intel_light = {
    {TILE(8, 4, .depth = 8, LANES(4, 8), WARPS(4, 2), .stages = 2), 1e9}, SHARED_4X4(8), FEW_COLUMNS, FEW_ROWS};
static const TileChoices intel_heavy = {{TILE(2, 4, .depth = 4, LANES(4, 8), WARPS(4, 2), .stages = 2), 2e6}};

static const ReduceTuning software_reduce = {.group_size = 32,
                                             .busy_groups = 16,
                                             .most_groups = 2048,
                                             .most_steps = 4096,
                                             .abreast = 1,
                                             .most_strides = 1024,
                                             .least_ragged_column = 12,
                                             .few_steps = 4096,
                                             .waits_on_chains = true,
                                             .spreads_lanes = true};
static const ReduceTuning gpu_reduce = {.group_size = 256,
                                        .busy_groups = 2048,
                                        .most_groups = 16384,
                                        .most_steps = 256,
                                        .abreast = 256,
                                        .most_strides = 256,
                                        .least_ragged_column = 64,
                                        .few_steps = 1024,
                                        .folds_on_device = true};
static const ReduceTuning emulated_reduce = {.group_size = 64,
                                             .busy_groups = 64,
                                             .most_groups = 2048,
                                             .most_steps = 4096,
                                             .abreast = 64,
                                             .most_strides = 4096,
                                             .least_ragged_column = 64,
                                             .few_steps = 64};

static const MatmulTuning software_matmul = {.load_cost = 12,
                                             .cell_cost = 64,
                                             .copy_cost = 50,
                                             .busy_invocations = 256,
                                             .busy_sums = INT32_MAX,
                                             .least_slice = 256,
                                             .stacked_terms = 1 << 15,
                                             .block_side = 8,
                                             .selects_extremes = true};
static const MatmulTuning gpu_matmul = {.load_cost = 2,
                                        .cell_cost = 10,
                                        .busy_invocations = 65536,
                                        .busy_sums = 64 * 65536,
                                        .least_slice = 128,
                                        .stacked_terms = 1 << 23,
                                        .block_side = 1};

// llvmpipe's barriers are slow and each pass pays dearly for its loads and stores, so it gets high radices.
static const FftTunings software_fft = {
    .floats = {.most_radix = 64, .most_prime = 61, .group_size = 64, .most_in_fours = 128},
    .doubles = {.most_radix = 32, .most_prime = 61, .group_size = 64},
    .small = {.most_radix = 16, .most_prime = 31, .group_size = 64},
    .least_points = 1 << 18};
#define FFT_TILES(radix, prime, group, columns)                                                                        \
  .most_radix = (radix), .most_prime = (prime), .group_size = 256, .most_group = (group),                              \
  .tile_points = (radix) * (group), .least_columns = (columns)
// Any radix above 2 spills, and compiles for half a minute.
#define EMULATED_FFT .emulated = {.most_radix = 2, .most_prime = 2, .group_size = 64}
static const FftTunings gpu_fft = {{FFT_TILES(16, 13, 512, 4)}, {FFT_TILES(8, 7, 512, 2)}, EMULATED_FFT};
static const FftTunings intel_fft = {{FFT_TILES(8, 7, 256, 8)}, {FFT_TILES(4, 5, 256, 4)}, EMULATED_FFT};

static const SortTuning software_sort = {.ranked_line = 280, .few_comparisons = 1 << 21, .held_keys = 16};
static const SortTuning gpu_sort = {.items = 16, .ranked_line = 256, .few_comparisons = 1 << 18, .held_keys = 4};
static const SortTuning intel_sort = {.items = 8, .ranked_line = 256, .few_comparisons = 1 << 18, .held_keys = 4};

static const TransposeTuning software_transpose = {
    .gathered_bytes = 8, .band = 128, .fetches_ahead = true, .cached_bytes = 1 << 21};
static const TransposeTuning gpu_transpose = {.shares_tiles = true, .gathered_bytes = 1, .band = 32};

#define TILES(light, doubles, heavy)                                                                                   \
  .tiles = {[TILES_LIGHT] = &(light), [TILES_DOUBLE] = &(doubles), [TILES_HEAVY] = &(heavy)}
#define ANY_GPU                                                                                                        \
  .team = 256, .reduce = &gpu_reduce, .reduce_emulated = &emulated_reduce, .matmul = &gpu_matmul,                      \
  .transpose = &gpu_transpose, .points_peek = true

static const LibraryTuning tunings[DEVICE_KIND_COUNT] = {
    [DEVICE_SOFTWARE] = {.team = 1,
                         .sort = &software_sort,
                         .transpose = &software_transpose,
                         .reduce = &software_reduce,
                         .matmul = &software_matmul,
                         .fft = &software_fft,
                         TILES(software_light, software_heavy, software_heavy)},
    [DEVICE_NVIDIA] = {ANY_GPU, .sort = &gpu_sort, .fft = &gpu_fft, TILES(nvidia_light, nvidia_double, gpu_heavy)},
    [DEVICE_AMD] = {ANY_GPU, .sort = &gpu_sort, .fft = &gpu_fft, TILES(gpu_light, gpu_heavy, gpu_heavy)},
    [DEVICE_INTEL] = {ANY_GPU, .sort = &intel_sort, .fft = &intel_fft, TILES(intel_light, intel_heavy, intel_heavy)},
    [DEVICE_OTHER_GPU] = {ANY_GPU, .sort = &gpu_sort, .fft = &gpu_fft, TILES(gpu_light, gpu_heavy, gpu_heavy)},
};

const LibraryTuning *library_tuning_for(DeviceKind kind) { return &tunings[kind]; }
