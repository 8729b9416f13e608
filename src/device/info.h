// What the open device is, what it can do, and what has been asked of it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "device/tuning.h"

// This many buffers can be released together, and all find room in the pool.
enum { BUFFER_POOLED_COUNT = 2048 };
enum { DRAW_MAX_OUTPUTS = 8 };

typedef struct {
  const char *renderer, *vendor, *version;
  bool software; // the renderer runs on the CPU, whatever the kind
  // Whose tuning it gets. GPUHOST_CLASS names another kind, which is how a GPU's code paths are tested without one.
  DeviceKind kind;

  // What the driver offers, whatever the kind.
  bool mesa;                  // the driver is Mesa's
  bool int64;                 // int64_t in shaders (ARB_gpu_shader_int64)
  bool float_atomics;         // atomicAdd on a float (NV_shader_atomic_float)
  bool double_atomics;        // atomicAdd on a double (NV_shader_atomic_float64)
  bool int64_atomics;         // atomics on an int64_t in a buffer (NV_shader_atomic_int64)
  bool subgroup_shuffle;      // subgroupShuffle and subgroupShuffleXor in compute (KHR_shader_subgroup_shuffle)
  bool subgroup_ballot;       // subgroupBallot, subgroupBroadcast ... in compute (KHR_shader_subgroup_ballot)
  int subgroup_width;         // invocations in a subgroup, by KHR_shader_subgroup; 0 without it
  bool persistent_mapping;    // memory can stay mapped while the device uses it (ARB_buffer_storage)
  bool caps_loops;            // all loops end after 65,535 turns in total: llvmpipe before Mesa 25
  bool limits_nesting;        // conditions past a depth are ignored without a word: llvmpipe
  bool compiles_at_first_run; // machine code is made within a shader's first dispatch: llvmpipe
  bool slow_dvec4_stores;     // one takes longer than two of uvec4: llvmpipe before Mesa 25
  bool fused_multiply_add;    // a precise fma of floats is known to round once; GLSL lets it round twice
  // These two follow the kind.
  bool slow_doubles;     // doubles run at a sixteenth of floats' rate or less, as on all but data-centre GPUs
  bool emulated_doubles; // doubles are done in integers, and compile slowly: Intel's chips since Ice Lake

  int64_t buffer_bytes;        // the most in one buffer
  int64_t memory_bytes;        // the most in all buffers, where the driver would not refuse more by itself
  int64_t storage_block_bytes; // the most that a program can reach of one buffer at a time
  int64_t block_reach_bytes;   // what one block really reaches: llvmpipe states a limit that it does not have
  int threads;                 // that run the groups of a software device; 0 for the other kinds
  int range_alignment;         // in bytes, of program_bind_range
  int compute_blocks, vertex_blocks, fragment_blocks;
  int texture_units, buffer_texels, vertex_attributes;
  int groups[3], group_extent[3], group_size, shared_bytes;
  int canvas_extent;
} DeviceInfo;

typedef struct {
  int64_t compiles, dispatches, draws, barriers, uploads, readbacks;
  int64_t slices;               // pieces into which long runs were cut
  int64_t waits;                // times that the host stopped until the device had done all its work
  int64_t bytes_up, bytes_down; // copied to the device and back; memory that the host works on in place counts none
  int64_t allocations;          // of device memory, not counting reuse
  int64_t live_buffers, live_bytes;
} Counters;

extern Counters device_counters;

// These two need the device open.
const DeviceInfo *device_info(void);
const Tuning *device_tuning(void);

// For device_open: asks the driver of the current context.
bool device_read_info(void);
