#include "ops/matmul_programs.h"

#include <string.h>

#include "ops/recipe.h"

// All that a generated text depends on.
typedef struct {
  Arithmetic arithmetic;
  Tile tile;
  bool finishes;
} MatmulKey;

// A variant is compared as bytes, so it is built on zeros, and leaves out what a program can do without.
static void describe(MatmulKey *variant, const Arithmetic *from, bool finishes) {
  memset(variant, 0, sizeof *variant);
  Arithmetic *to = &variant->arithmetic;
  to->semiring = from->semiring;
  to->known_add = from->known_add;
  to->overflow = from->overflow;
  to->left = from->left;
  to->right = from->right;
  to->sum = from->sum;
  to->result = finishes ? from->result : NULL;
  variant->finishes = finishes;
}

static Program *make(Recipe recipe, const Arithmetic *arithmetic, const MatmulKey *variant) {
  recipe.label = "gpu.matmul";
  recipe.variant = variant;
  recipe.variant_bytes = sizeof *variant;
  recipe.user = arithmetic->user;
  recipe.faults[0] = variant->finishes ? arithmetic_narrowing_fault(arithmetic) : NULL;
  recipe.faults[1] = arithmetic_term_fault(arithmetic);
  return recipe_program(&recipe);
}

static void write_pack(Text *text, const void *variant) {
  const Arithmetic *arithmetic = &((const MatmulKey *)variant)->arithmetic;
  arithmetic_write_widening(text, "widen", arithmetic->semiring, arithmetic->a, arithmetic->left);
}

Program *pack_program(Semiring semiring, const ElementType *from, const ElementType *to) {
  const Slot slots[] = {
      [PACK_SOURCE] = {"source", SLOT_READ, from},
      [PACK_TARGET] = {"target", SLOT_WRITE, held_type(to), .quads = true},
      [PACK_WINDOW] = {"window", .glsl_type = "ivec3"},
      [PACK_PANEL] = {"panel", .glsl_type = "ivec2"},
      [PACK_BY_QUADS] = {"by_quads", .glsl_type = "uvec2"},
      [PACK_BY_ROWS] = {"by_rows", .glsl_type = "uvec2"},
  };
  Arithmetic arithmetic = {from == to && semiring != SEMIRING_BOOLEAN ? SEMIRING_ORDINARY : semiring, .left = to};
  MatmulKey variant;
  describe(&variant, &arithmetic, false);
  variant.arithmetic.a = from;
  return make((Recipe){.files = {"shaders/matmul_pack.glsl"},
                       .by_cells = true,
                       .slots = slots,
                       .slot_count = COUNT_OF(slots),
                       .write = write_pack},
              &arithmetic, &variant);
}

// Defines the semiring, and `narrow`, which gives a stored_type.
static void write_sums(Text *text, const void *variant) {
  const MatmulKey *self = variant;
  arithmetic_write(text, &self->arithmetic);
  if (self->finishes) {
    arithmetic_write_narrowing(text, &self->arithmetic);
  } else {
    text_append(text, "#define narrow(x) (x)\n");
  }
}

static const ElementType *stored_type(const Arithmetic *arithmetic, bool finishes) {
  return finishes ? arithmetic->result : held_type(arithmetic->sum);
}

static void write_tile(Text *text, const void *variant) {
  const MatmulKey *self = variant;
  const Tile *tile = &self->tile;
  int size = tile_group_size(tile), steps = tile->depth / 4;
  arithmetic_write(text, &self->arithmetic);
  text_printf(text,
              "#define ROWS %d\n#define QUADS %d\n#define DEPTH %d\n#define LANES_DOWN %d\n#define LANES_ACROSS %d\n"
              "#define WARPS_DOWN %d\n#define WARPS_ACROSS %d\n#define STAGES %d\n",
              tile->rows, tile->columns / 4, tile->depth, tile->lanes_down, tile->lanes_across, tile->warps_down,
              tile->warps_across, tile->stages);
  define_repeat(text, "EACH_ROW", "r", tile->rows);
  define_repeat(text, "EACH_QUAD", "q", tile->columns / 4);
  define_repeat(text, "EACH_TERM", "t", 4);
  // Steps subscript only shared memory, so they can stay a loop, and the user's text be compiled fewer times.
  if (self->arithmetic.semiring == SEMIRING_USER && tile->stages && steps > 1) {
    text_append(text, "#define EACH_STEP(body) for (int s = 0; s < STEPS; s++) { body }\n");
  } else {
    define_repeat(text, "EACH_STEP", "s", steps);
  }
  if (tile->stages) {
    define_repeat(text, "EACH_A_COPY", "c", divide_rounding_up((int64_t)tile_group_rows(tile) * steps, size));
    define_repeat(text, "EACH_B_COPY", "c", divide_rounding_up((int64_t)tile_group_columns(tile) * steps, size));
  }
}

static void write_blocks(Text *text, const void *variant) {
  const Tile *block = &((const MatmulKey *)variant)->tile;
  const Arithmetic *arithmetic = &((const MatmulKey *)variant)->arithmetic;
  write_sums(text, variant);
  arithmetic_write_widening(text, "widen_a", arithmetic->semiring, arithmetic->a, arithmetic->left);
  arithmetic_write_widening(text, "widen_b", arithmetic->semiring, arithmetic->b, arithmetic->right);
  text_printf(text, "#define ROWS %d\n#define COLUMNS %d\n", block->rows, block->columns);
  define_repeat(text, "EACH_ROW", "r", block->rows);
  define_repeat(text, "EACH_COLUMN", "c", block->columns);
}

Program *fold_program(const Arithmetic *arithmetic, FoldVariant fold) {
  Slot slots[] = {
      [FOLD_A] = {"mm_a", SLOT_READ, held_type(arithmetic->left), .quads = true},
      [FOLD_B] = {"mm_b", SLOT_READ, held_type(arithmetic->right), .quads = true},
      [FOLD_SUMS] = {"mm_sums", SLOT_WRITE, held_type(arithmetic->sum), .quads = true},
      [FOLD_ZERO] = {"mm_zero", .glsl_type = held_type(arithmetic->sum)->glsl},
      [FOLD_A_LAYOUT] = {"mm_a_layout", .glsl_type = "ivec3"},
      [FOLD_B_LAYOUT] = {"mm_b_layout", .glsl_type = "ivec3"},
      [FOLD_SIZE] = {"mm_size", .glsl_type = "ivec4"},
      [FOLD_GRID] = {"mm_grid", .glsl_type = "ivec3"},
      [FOLD_BY_FAST] = {"mm_by_fast", .glsl_type = "uvec2"},
      [FOLD_BY_SLOW] = {"mm_by_slow", .glsl_type = "uvec2"},
      [FOLD_CARRIED] = {"mm_carried", SLOT_READ, held_type(arithmetic->sum), .quads = fold.tile != NULL},
  };
  Recipe recipe = {.has_bounded_loops = true,
                   .slots = slots,
                   .slot_count = fold.carries ? FOLD_SLOT_COUNT : FOLD_CARRIED,
                   .defines = {{"CARRIES", fold.carries}, {"HAS_TAIL", fold.has_tail}}};
  MatmulKey variant;
  describe(&variant, arithmetic, fold.finishes);
  if (fold.tile) {
    variant.tile = *fold.tile;
    recipe.files[0] = "shaders/matmul_tile.glsl";
    recipe.write = write_tile;
    recipe.group_size = tile_group_size(fold.tile);
    recipe.needs_work_groups = true;
    return make(recipe, arithmetic, &variant);
  }
  variant.arithmetic.a = arithmetic->a;
  variant.arithmetic.b = arithmetic->b;
  variant.tile.rows = fold.block.rows;
  variant.tile.columns = fold.block.columns;
  slots[FOLD_A] = (Slot){"mm_a", SLOT_READ, arithmetic->a};
  slots[FOLD_B] = (Slot){"mm_b", SLOT_READ, arithmetic->b};
  slots[FOLD_SUMS] = (Slot){"mm_sums", SLOT_WRITE, stored_type(arithmetic, fold.finishes)};
  recipe.files[0] = "shaders/matmul_blocks.glsl";
  recipe.write = write_blocks;
  recipe.by_cells = true;
  recipe.cell_width = 1;
  recipe.group_size = 64;
  return make(recipe, arithmetic, &variant);
}

Program *combine_program(const Arithmetic *arithmetic, CombineVariant combine) {
  const Slot slots[] = {
      [COMBINE_SUMS] = {"mm_sums", SLOT_READ, held_type(arithmetic->sum), .quads = combine.aligned},
      [COMBINE_TOTAL] = {"mm_total", SLOT_WRITE, stored_type(arithmetic, combine.finishes), .quads = true},
      [COMBINE_SIZE] = {"mm_size", .glsl_type = "ivec4"},
      [COMBINE_BY_COLUMNS] = {"mm_by_columns", .glsl_type = "uvec2"},
  };
  MatmulKey variant;
  describe(&variant, arithmetic, combine.finishes);
  return make((Recipe){.files = {"shaders/matmul_combine.glsl"},
                       .by_cells = true,
                       .group_size = 64,
                       .has_bounded_loops = combine.split,
                       .slots = slots,
                       .slot_count = COUNT_OF(slots),
                       .defines = {{"SPLIT", combine.split}, {"ALIGNED", combine.aligned}},
                       .write = write_sums},
              arithmetic, &variant);
}
