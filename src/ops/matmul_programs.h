// The programs that a product runs, each generated once. One stays valid until the next is asked for; NULL on failure.
// The shaders, in shaders/matmul_*.glsl, say what the slots hold.
#pragma once

#include "ops/matmul_arithmetic.h"
#include "ops/matmul_tile.h"

enum { PACK_SOURCE, PACK_TARGET, PACK_WINDOW, PACK_PANEL, PACK_BY_QUADS, PACK_BY_ROWS, PACK_SLOT_COUNT };
Program *pack_program(Semiring semiring, const ElementType *from, const ElementType *to);

enum {
  FOLD_A,
  FOLD_B,
  FOLD_SUMS,
  FOLD_ZERO,
  FOLD_A_LAYOUT,
  FOLD_B_LAYOUT,
  FOLD_SIZE,
  FOLD_GRID,
  FOLD_BY_FAST,
  FOLD_BY_SLOW,
  FOLD_CARRIED, // only if the variant `carries`
  FOLD_SLOT_COUNT,
};
typedef struct {
  const Tile *tile; // or NULL
  CellBlock block;
  bool carries;  // the first part starts from the total of the earlier passes, not from zero
  bool has_tail; // some slice is no multiple of the tile's depth
  bool finishes; // with no tile: it stores elements of the result, not sums
} FoldVariant;
// Folds slices of k into partial sums, or with no tile multiplies stacks. The user's captured values are set.
Program *fold_program(const Arithmetic *arithmetic, FoldVariant variant);

enum { COMBINE_SUMS, COMBINE_TOTAL, COMBINE_SIZE, COMBINE_BY_COLUMNS, COMBINE_SLOT_COUNT };
typedef struct {
  bool finishes; // it stores elements of the result, not sums
  bool split;    // there are several parts
  bool aligned;  // rows have no padding, and parts are whole quads
} CombineVariant;
// Adds up the parts.
Program *combine_program(const Arithmetic *arithmetic, CombineVariant variant);
