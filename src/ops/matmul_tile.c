#include "ops/matmul_tile.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/shape.h"
#include "ops/tuning.h"

static Tile tuned[TILE_FAMILY_COUNT];

const Tile *tile_shipped(DeviceKind kind, TileFamily family, int position) {
  bool is_emulated = family == TILES_DOUBLE && kind == device_info()->kind && device_info()->emulated_doubles;
  if (position >= MAX_TILE_CHOICES || is_emulated) return NULL;
  const Tile *tile = &(*library_tuning_for(kind)->tiles[family])[position].tile;
  return tile->rows ? tile : NULL;
}

static int operand_bytes_of(TileFamily family) { return family == TILES_LIGHT ? 4 : 8; }

static bool within(int value, int least, int most) { return value >= least && value <= most; }

bool tile_check(const Tile *tile, int operand_bytes) {
  const int sides[] = {tile->rows,         tile->columns,    tile->depth,       tile->lanes_down,
                       tile->lanes_across, tile->warps_down, tile->warps_across};
  bool sound = within(tile->stages, 0, 2) && within(tile->panels, 0, 1);
  for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) sound = sound && within(sides[i], 1, 128);
  if (!sound || tile->columns % 4 || tile->depth % 4 || tile->rows * tile->columns * tile->depth > 8192) {
    return fail("the tile's numbers are out of range");
  }
  const DeviceInfo *device = device_info();
  if (tile_group_size(tile) > MIN(device->group_size, device->group_extent[0])) {
    return fail("a group of %d is too large for this device", tile_group_size(tile));
  }
  // The 4 is the padding in shaders/matmul_tile.glsl.
  int64_t shared = (int64_t)(tile_group_rows(tile) + 4 + tile_group_columns(tile)) * tile->depth * operand_bytes;
  return shared * tile->stages <= device->shared_bytes ||
         fail("the tile needs more shared memory than this device has");
}

bool tile_set_tuned(TileFamily family, const Tile *tile) {
  if (tile && !tile_check(tile, operand_bytes_of(family))) return false;
  tuned[family] = tile ? *tile : (Tile){0};
  return true;
}

// For each term of k, of the copies that make the inputs' rows whole quads, and that take the result's padding off.
static double padding_cost(int64_t m, int64_t k, int64_t n) {
  double copied = (k % 4 ? (double)m : 0) + (n % 4 ? (double)n * (1 + (double)m / (double)k) : 0);
  return copied * library_tuning()->matmul->copy_cost;
}

const Tile *tile_choose(TileFamily family, CellBlock block, int64_t m, int64_t k, int64_t n) {
  const MatmulTuning *tuning = library_tuning()->matmul;
  const Tile *best = NULL;
  double cells = (double)m * (double)n, loads = (1.0 / block.rows + 1.0 / block.columns) / 2;
  double least_cost = cells * (1 + (tuning->cell_cost - 1) * loads) - padding_cost(m, k, n);
  for (int i = 0; tile_shipped(device_info()->kind, family, i); i++) {
    const TileChoice *choice = &(*library_tuning()->tiles[family])[i];
    const Tile *tile = i == 0 && tuned[family].rows ? &tuned[family] : &choice->tile;
    double padded = (double)roundup(m, tile_group_rows(tile)) * (double)roundup(n, tile_group_columns(tile));
    // A winner has beaten the shipped tile, whatever this estimate would say of it.
    double cost = padded * (1 + tuning->load_cost * (1.0 / choice->tile.rows + 1.0 / choice->tile.columns));
    if (cells * (double)k < choice->least_terms || cost >= least_cost) continue;
    if (!tile_check(tile, operand_bytes_of(family))) continue;
    best = tile;
    least_cost = cost;
  }
  return best;
}

int64_t tile_choose_parts(const Tile *tile, int64_t m, int64_t k, int64_t n) {
  enum { MOST_PARTS = 1024 }; // one invocation combines them
  int64_t invocations = !tile ? m * n
                              : divide_rounding_up(m, tile_group_rows(tile)) *
                                    divide_rounding_up(n, tile_group_columns(tile)) * tile_group_size(tile);
  const MatmulTuning *tuning = library_tuning()->matmul;
  int64_t busy = MIN(tuning->busy_invocations, tuning->busy_sums / (tile ? tile->rows * tile->columns : 1));
  return MAX(1, MIN(MIN(busy / invocations, k / tuning->least_slice), MOST_PARTS));
}
