// How the library suits its work to each kind of device. Any table gives right answers on any device.
#pragma once

#include "device/device.h"
#include "ops/fft_plan.h"
#include "ops/tile.h"

typedef struct {
  int group_size;
  int busy_groups, most_groups; // enough to keep the device busy; the most in one dispatch
  int most_steps;               // for one invocation
  int abreast;                  // invocations that read one long line side by side, if they are no team
  int most_strides;             // the same, for light steps down a wide matrix
  int least_ragged_column;      // shorter ones that are not aligned do not repay the second pass of wide steps
  int few_steps;                // up to this many go to a single group, which saves waking threads or a second pass
  bool waits_on_chains;         // no other invocation runs while one waits for its last result
  bool spreads_lanes;           // those that go down columns side by side should not share a cache line
  bool folds_on_device;         // each group is a team; else the host folds what each invocation leaves
} ReduceTuning;

enum { MAX_TILE_CHOICES = 4 };

typedef struct {
  Tile tile;
  double least_terms; // in a smaller product, compiling it costs more than it saves
} TileChoice;

// The one for large products comes first.
typedef TileChoice TileChoices[MAX_TILE_CHOICES];

typedef struct {
  double load_cost; // of an operand that is fetched with three others, in multiply-adds
  double cell_cost; // of a term, when each invocation has one cell
  double copy_cost; // of an element that is copied to suit a tile
  // The device is busy with this many invocations, or with fewer if they keep this many sums in registers.
  int64_t busy_invocations, busy_sums;
  int64_t least_slice;   // of k, for a part of its own
  int64_t stacked_terms; // products of a stack with no more are too small for a dispatch each
  int block_side;        // with no tile, an invocation takes a block of cells with sides up to this
  bool selects_extremes; // comparing and selecting is quicker than min() and max()
} MatmulTuning;

typedef struct {
  int items; // keys that each of a team holds in registers: a power of two up to 16
  // A line is sorted by comparing each key with all the others if it is this short, or if there are so few to compare.
  int ranked_line, few_comparisons;
  int held_keys; // the most that an invocation then ranks together
} SortTuning;

typedef struct {
  bool shares_tiles;    // a group turns a tile in shared memory
  int gathered_bytes;   // elements up to this size are gathered into whole stores, since single ones are dear
  int band;             // the rows that an invocation then takes
  bool fetches_ahead;   // it first asks for all its cache lines at once
  int64_t cached_bytes; // in a larger matrix, gathering words beats turning them four by four
} TransposeTuning;

typedef struct {
  // Invocations that work together through shared memory. It is 1 where barriers are slow.
  int team;

  const ReduceTuning *reduce, *reduce_emulated; // the second for sums of doubles, where those are emulated
  const MatmulTuning *matmul;
  const TileChoices *tiles[TILE_FAMILY_COUNT];
  const FftTunings *fft;
  const SortTuning *sort;
  const TransposeTuning *transpose;
  bool points_peek; // reading a cell costs less than an atomic that would change nothing
} LibraryTuning;

const LibraryTuning *library_tuning_for(DeviceKind kind);
// Needs the device open.
static inline const LibraryTuning *library_tuning(void) { return library_tuning_for(device_info()->kind); }
