// How the product kernel is cut up.
#pragma once

// A work group is a grid of warps, a warp a grid of invocations (lanes), and each of those sums a grid of cells.
typedef struct {
  int rows, columns; // cells for each invocation; columns come in fours
  int depth;         // terms for each turn of the loop; a multiple of 4
  int lanes_down, lanes_across;
  int warps_down, warps_across;
  int stages; // copies in shared memory of the group's operands: 0, 1, or 2 to fetch one while the other is used
  int panels; // 1 to copy b first, so that each group's columns lie together
} Tile;

static inline int tile_group_rows(const Tile *tile) { return tile->rows * tile->lanes_down * tile->warps_down; }
static inline int tile_group_columns(const Tile *tile) {
  return tile->columns * tile->lanes_across * tile->warps_across;
}
static inline int tile_group_size(const Tile *tile) {
  return tile->lanes_down * tile->lanes_across * tile->warps_down * tile->warps_across;
}

// Doubles need twice the registers. Longs, checks and long functions of the user's need more code for each term too.
typedef enum { TILES_LIGHT, TILES_DOUBLE, TILES_HEAVY, TILE_FAMILY_COUNT } TileFamily;
