// How the device layer and the front ends suit their work to a kind of device. Any table gives right answers on any
// device; the library's own numbers are in src/ops.
#pragma once

#include <stdbool.h>

typedef enum {
  DEVICE_SOFTWARE,
  DEVICE_NVIDIA,
  DEVICE_AMD,
  DEVICE_INTEL,
  DEVICE_OTHER_GPU,
  DEVICE_KIND_COUNT
} DeviceKind;

// "software", "nvidia", "amd", "intel" and "hardware", then NULL: the values of GPUHOST_CLASS.
extern const char *const device_kind_names[DEVICE_KIND_COUNT + 1];

typedef struct {
  // Memory
  bool maps_buffers;   // the host works on a buffer's own memory, so nothing is staged
  bool defers_frames;  // a window's frame is copied while the script goes on, and delivered at its next pause
  bool reads_textures; // a buffer that is only read is a buffer texture, not a storage block
  // Words are stored eight at a time, as a dvec4. A GPU need not keep the bits of a double that is a NaN.
  bool stores_as_doubles;
  // Vector cells go four to an invocation, as scalars do. On a GPU, neighbours should touch neighbouring bytes.
  bool widens_vector_cells;

  // Running and drawing
  bool runs_short_as_vertices; // a short run goes through the vertex stage, which stays on the calling thread
  bool sifts_points;           // a dense cloud of opaque points is sifted before it is rasterised
  bool stamps_points;          // the host blends points of one colour each into a buffer, and adds sprites to a canvas
  bool stamps_text;            // the host blends glyphs into a canvas
  int draw_batch;              // the most points, lines or triangles in one draw call; 0 for no limit
  int looping_lanes;           // a group of light steps has just these invocations, which take them in turn; or 0
  int busy_invocations;        // about how many it takes to keep a large device of this kind busy

  // Combined updates of a small buffer
  bool bins_are_private;          // each invocation has bins of its own: even an atomic that meets no other is slow
  int bin_bytes;                  // the most in one set of bins
  int bin_groups, bin_group_size; // the grid that is aimed at
  int most_bin_turns;             // steps for each invocation

  // Generated code
  bool checks_without_branches; // a memory access costs even in a branch that is not taken
  bool copies_uniforms;         // within a branch or a loop, each lane would load a uniform by itself
  bool pairs_light_turns;       // much of a turn goes on the loop itself, so two short turns share one
  bool fuses_products;          // a * b + c in floats is one operation
  bool stages_loops;            // cells that a whole group reads in the same order go through shared memory
  bool fetches_slowly;          // a load costs many operations, even if all lanes read one cell, and a quad no more
  bool exact_division;          // `/` and sqrt round correctly, and need no refining
  bool cpu_arithmetic;          // both sides of a branch run; doubles divide faster than integers do
} Tuning;

const Tuning *tuning_for(DeviceKind kind);
