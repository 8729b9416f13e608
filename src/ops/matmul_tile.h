// Chooses a product's tile from those shipped (see tuning.c) and the tuner's winners.
#pragma once

#include "device/device.h"
#include "ops/tile.h"

// The cells that an invocation works out where there is no tile.
typedef struct {
  int rows, columns;
} CellBlock;

// These need the device open.
// Fails, saying why, if the device cannot run the tile with operands of this many bytes.
bool tile_check(const Tile *tile, int operand_bytes);
// The tile that should be quickest, the wait for its compilation included. NULL if blocks should be.
const Tile *tile_choose(TileFamily family, CellBlock block, int64_t m, int64_t k, int64_t n);
// How many slices of k it takes to keep the device busy. With no tile, m and n count blocks.
int64_t tile_choose_parts(const Tile *tile, int64_t m, int64_t k, int64_t n);

// The family's shipped tiles from 0, the one for large products first; NULL past the last.
// Emulated doubles have none: even a small tile of them takes the driver many seconds, and spills registers.
const Tile *tile_shipped(DeviceKind kind, TileFamily family, int position);
// Replaces the one for large products; NULL restores it.
bool tile_set_tuned(TileFamily family, const Tile *tile);
