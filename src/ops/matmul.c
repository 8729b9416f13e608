// Cuts a product into dispatches. The result is made in blocks that a program can reach; a block takes k in passes that
// stay under llvmpipe's loop cap; and a pass may be split into parts that run side by side.
#include "ops/matmul.h"

#include <sys/param.h>

#include "device/device.h"
#include "device/dispatch.h"
#include "device/fault.h"
#include "ops/matmul_programs.h"
#include "ops/matmul_vector.h"
#include "ops/rearrange.h"
#include "ops/tuning.h"

enum {
  // Turns of one loop in a dispatch: half of llvmpipe's cap.
  MOST_TURNS = 32768,
  // The same where the user's functions have loops of their own, which share the cap.
  MOST_TURNS_AROUND_LOOPS = 16,
  // Each term of a tile is a copy of the user's text.
  LIGHT_COST = 375,
  TILED_COST = 1500,
  CACHED_ELEMENTS = 1 << 17,
};

typedef struct {
  const Product *product;
  const Tile *tile;
  int64_t m, k, n;
  int64_t block_rows, block_columns; // a block of several rows has all the columns
  int64_t parts, slice;              // a pass is parts * slice terms
  CellBlock block;                   // if there is no tile
  int64_t a_first, b_first;          // where the two matrices start
} MatmulPlan;

// Part of a matrix.
typedef struct {
  Buffer *buffer;
  int64_t first, rows, columns, pitch;
} Submatrix;

static int operand_bytes(const Arithmetic *types) { return MAX(4, MAX(types->left->bytes, types->right->bytes)); }

static bool works_in(const Arithmetic *types, const ElementType *type) {
  return types->sum == type || types->left == type || types->right == type;
}

static bool is_heavy(const Arithmetic *types) { return works_in(types, TYPE_LONG) || arithmetic_saturates(types); }

static const Tile *choose_tile(const Arithmetic *arithmetic, CellBlock block, int64_t m, int64_t k, int64_t n) {
  const Source *user = arithmetic->user ? &arithmetic->user->code.source : &(Source){0};
  if (user->loops || user->cost > TILED_COST) return NULL;
  bool has_doubles = works_in(arithmetic, TYPE_DOUBLE);
  if (has_doubles && device_info()->emulated_doubles) return NULL;
  bool is_long = is_heavy(arithmetic) || user->cost > LIGHT_COST || user->checks;
  return tile_choose(is_long ? TILES_HEAVY : has_doubles ? TILES_DOUBLE : TILES_LIGHT, block, m, k, n);
}

static int64_t window_limit(const Product *product) {
  const Arithmetic *types = &product->arithmetic;
  const DeviceInfo *device = device_info();
  int bytes = MAX(MAX(types->a->bytes, types->b->bytes), MAX(types->sum->bytes, operand_bytes(types)));
  int64_t reach = MIN(device->storage_block_bytes / bytes, INT64_C(1) << 29);
  if (device_tuning()->reads_textures) reach = MIN(reach, device->buffer_texels);
  // A window is bound from the aligned element before it.
  return product->window ? product->window : reach - device->range_alignment;
}

// The size of the pieces when `count` is cut evenly into pieces of at most `most`; a multiple of `grain` if that fits.
static int64_t even_piece(int64_t count, int64_t most, int64_t grain) {
  if (most < grain) return MAX(most, 1);
  return roundup(divide_rounding_up(count, divide_rounding_up(count, most / grain * grain)), grain);
}

static double count_terms(const Product *product) {
  return (double)shape_size(product->stack) * (double)product->m * (double)product->k * (double)product->n;
}

// Blocks cut a side evenly. They take longer to compile, which a user's text or a few terms would not repay.
static CellBlock choose_block(const Product *product) {
  enum { FEW_TERMS = 1 << 16, MANY_TERMS = 1 << 20, MODEST_SIDE = 4 };
  double terms = count_terms(product);
  int64_t most = library_tuning()->matmul->block_side;
  if (terms < MANY_TERMS || is_heavy(&product->arithmetic)) most = MIN(most, MODEST_SIDE);
  if (terms < FEW_TERMS || product->arithmetic.user) most = 1;
  return (CellBlock){(int)even_piece(product->m, most, 1), (int)even_piece(product->n, most, 1)};
}

static MatmulPlan make_plan(const Product *product) {
  const UserCode *user = product->arithmetic.user;
  int64_t m = product->m, k = product->k, n = product->n;
  int64_t limit = window_limit(product), rows_in_reach = MIN(m, MAX(limit / MAX(k, n), 1));
  CellBlock block = choose_block(product);
  const Tile *tile = product->tile ? product->tile : choose_tile(&product->arithmetic, block, rows_in_reach, k, n);
  MatmulPlan plan = {product, tile, m, k, n, .block = tile ? (CellBlock){1, 1} : block};
  int64_t depth = tile ? tile->depth : 1;
  int64_t turns = user && user->code.source.loops ? MOST_TURNS_AROUND_LOOPS : MOST_TURNS;

  int64_t grain = tile ? tile_group_columns(tile) : 1;
  plan.block_columns = MIN(n, even_piece(n, limit, grain));
  int64_t padded_columns = roundup(n, grain), most_rows = limit / MAX(roundup(k, 4), padded_columns);
  plan.block_rows = MIN(m, even_piece(m, most_rows, tile ? tile_group_rows(tile) : 1));

  int64_t most_terms = MAX(limit / MAX(padded_columns, 4), 1);
  int64_t down = divide_rounding_up(plan.block_rows, plan.block.rows),
          across = divide_rounding_up(n, plan.block.columns);
  int64_t parts = product->parts ? product->parts : user ? 1 : tile_choose_parts(tile, down, k, across);
  parts = MIN(MIN(parts, turns), MIN(limit / (plan.block_rows * padded_columns), most_terms / depth));
  parts = MAX(parts, 1);
  plan.slice = even_piece(divide_rounding_up(k, parts), MIN(most_terms / parts, turns), depth);
  plan.parts = MIN(parts, divide_rounding_up(k, plan.slice));
  return plan;
}

// Returns the position of the window's first element in what the program sees.
static int32_t bind_window(Program *program, int slot, Submatrix window) {
  int64_t lead = window.first % MAX(device_info()->range_alignment, 4);
  program_bind_range(program, slot, window.buffer, window.first - lead,
                     lead + (window.rows - 1) * window.pitch + window.columns);
  return (int32_t)lead;
}

// An input as the tiled kernel takes it.
typedef struct {
  Submatrix window;
  Buffer *copy;   // scratch that the window is on, if any
  int64_t stride; // with a tile from one group's first column to the next's, and without from part to part
} Operand;

// Leaves a window that is already made of quads of the right type as it is, unless `panel`, a width, is given.
static bool pack(Operand *operand, Semiring semiring, const ElementType *type, int64_t panel) {
  Submatrix from = operand->window;
  const ElementType *source = from.buffer->type;
  bool whole_quads = from.first % 4 == 0 && from.pitch % 4 == 0;
  if (!panel && whole_quads && source == held_type(type) && semiring != SEMIRING_BOOLEAN) return true;
  int64_t width = panel ? panel : roundup(from.columns, 4), size = roundup(from.columns, width) * from.rows;
  operand->copy = buffer_create(held_type(type), shape_flat(size));
  Program *program = operand->copy ? pack_program(semiring, source, type) : NULL;
  if (!program) return false;
  int32_t first = bind_window(program, PACK_SOURCE, from);
  program_bind(program, PACK_TARGET, operand->copy);
  program_set(program, PACK_WINDOW, (int32_t[]){first, (int32_t)from.pitch, (int32_t)from.columns - 1});
  program_set(program, PACK_PANEL, (int32_t[]){(int32_t)width / 4, (int32_t)from.rows});
  program_set_divisor(program, PACK_BY_QUADS, (int32_t)width / 4);
  program_set_divisor(program, PACK_BY_ROWS, (int32_t)from.rows);
  operand->window = (Submatrix){operand->copy, 0, size / width, width, width};
  if (panel) operand->stride = panel * from.rows;
  return program_run_cells(program, size / 4);
}

static void bind_operand(Program *program, int slot, int layout_slot, const Operand *operand, int unit) {
  int32_t first = bind_window(program, slot, operand->window);
  program_set(program, layout_slot,
              (int32_t[]){first / unit, (int32_t)(operand->window.pitch / unit), (int32_t)(operand->stride / unit)});
}

// `grid` holds the count of groups or blocks that runs fast, the other, and whether the first goes along the rows.
static Program *prepare_fold(const Arithmetic *arithmetic, FoldVariant variant, const int32_t grid[3], Buffer *sums) {
  Program *program = fold_program(arithmetic, variant);
  if (!program) return NULL;
  int64_t zero;
  element_put(held_type(arithmetic->sum), &zero, 0, arithmetic->zero);
  program_set(program, FOLD_ZERO, &zero);
  program_bind(program, FOLD_SUMS, sums);
  program_set(program, FOLD_GRID, grid);
  program_set_divisor(program, FOLD_BY_FAST, grid[0]);
  program_set_divisor(program, FOLD_BY_SLOW, grid[1]);
  return program;
}

// Sets each part of `sums` to the product of its slice of the two windows.
static bool fold_pass(const MatmulPlan *plan, FoldVariant variant, Submatrix a_window, Submatrix b_window,
                      Buffer *carried, Buffer *sums) {
  const Arithmetic *arithmetic = &plan->product->arithmetic;
  const Tile *tile = plan->tile;
  int unit = tile ? 4 : 1, group_rows = tile ? tile_group_rows(tile) : plan->block.rows,
      group_columns = tile ? tile_group_columns(tile) : plan->block.columns;
  int32_t rows = (int32_t)a_window.rows, terms = (int32_t)a_window.columns;
  int32_t down = (int32_t)divide_rounding_up(rows, group_rows),
          across = (int32_t)divide_rounding_up(b_window.columns, group_columns);
  // Groups go along the rows if all of b stays in the cache meanwhile, else down the columns, to reuse a strip of it.
  bool along_rows = !tile || terms * b_window.columns <= CACHED_ELEMENTS;
  int32_t grid[] = {along_rows ? across : down, along_rows ? down : across, along_rows};
  Operand a = {a_window, .stride = tile ? 0 : plan->slice};
  Operand b = {b_window, .stride = tile ? group_columns : MIN(plan->slice, terms) * b_window.pitch};
  bool ok =
      !tile || (pack(&a, arithmetic->semiring, arithmetic->left, 0) &&
                pack(&b, arithmetic->semiring, arithmetic->right, tile->panels && across > 1 ? group_columns : 0));
  variant.has_tail = tile && terms % tile->depth != 0;
  Program *program = ok ? prepare_fold(arithmetic, variant, grid, sums) : NULL;
  if (program) {
    bind_operand(program, FOLD_A, FOLD_A_LAYOUT, &a, unit);
    bind_operand(program, FOLD_B, FOLD_B_LAYOUT, &b, unit);
    if (carried) program_bind(program, FOLD_CARRIED, carried);
    program_set(program, FOLD_SIZE,
                (int32_t[]){rows, (int32_t)divide_rounding_up(b_window.columns, unit), terms, (int32_t)plan->slice});
    program_set_work(program, tile || arithmetic->user ? 0 : (int64_t)rows * terms * b_window.columns);
    int64_t count = (int64_t)down * across * divide_rounding_up(terms, plan->slice);
    ok = tile ? program_run_groups(program, count) : program_run_cells(program, count);
  }
  buffer_release(a.copy);
  buffer_release(b.copy);
  return program && ok;
}

// Adds the first `parts` of `sums`, which is parts by rows by pitch, into the rows of `total`.
static bool combine(const Arithmetic *arithmetic, bool finishes, Buffer *sums, int64_t parts, Buffer *total) {
  int32_t columns = (int32_t)total->shape.extent[1], pitch = (int32_t)sums->shape.extent[2];
  int32_t stride = (int32_t)sums->shape.extent[1] * pitch;
  Program *program =
      combine_program(arithmetic, (CombineVariant){finishes, parts > 1, pitch == columns && stride % 4 == 0});
  if (!program) return false;
  program_bind(program, COMBINE_SUMS, sums);
  program_bind(program, COMBINE_TOTAL, total);
  program_set(program, COMBINE_SIZE, (int32_t[]){(int32_t)total->size - 1, pitch - columns, stride, (int32_t)parts});
  program_set_divisor(program, COMBINE_BY_COLUMNS, columns);
  return program_run_cells(program, divide_rounding_up(total->size, 4));
}

// Moves the total of the parts to `carried`, for the next pass to go on from.
static bool carry(const Arithmetic *arithmetic, Buffer *sums, int64_t parts, Buffer *carried) {
  if (parts > 1) return combine(arithmetic, false, sums, parts, carried);
  buffer_swap(sums, carried);
  return true;
}

// Fills `block` with the cells of the result from this row and column on.
static bool multiply_block(const MatmulPlan *plan, int64_t row, int64_t column, Buffer *block) {
  const Product *product = plan->product;
  const Arithmetic *arithmetic = &product->arithmetic;
  int64_t rows = block->shape.extent[0], columns = block->shape.extent[1], pass = plan->parts * plan->slice;
  int64_t pitch = plan->tile ? roundup(columns, 4) : columns;
  FoldVariant variant = {plan->tile, plan->block, .carries = pass < plan->k};
  variant.finishes = !plan->tile && plan->parts == 1 && !variant.carries;
  const ElementType *held = held_type(arithmetic->sum);
  bool direct = variant.finishes || (plan->parts == 1 && pitch == columns && held == block->type);
  Buffer *sums = direct ? buffer_retain(block) : buffer_create(held, (Shape){3, {plan->parts, rows, pitch}});
  if (!sums) return false;
  Buffer *carried = variant.carries ? buffer_create(held, shape_grid(rows, pitch)) : NULL;
  int64_t zero, terms = 0;
  bool ok =
      !variant.carries || (carried && element_put(held, &zero, 0, arithmetic->zero) && buffer_fill(carried, &zero));
  for (int64_t first = 0; ok && first < plan->k; first += pass) {
    terms = MIN(pass, plan->k - first);
    ok = (first == 0 || carry(arithmetic, sums, plan->parts, carried)) &&
         fold_pass(plan, variant, (Submatrix){product->a, plan->a_first + row * plan->k + first, rows, terms, plan->k},
                   (Submatrix){product->b, plan->b_first + first * plan->n + column, terms, columns, plan->n}, carried,
                   sums);
  }
  ok = ok && (direct || combine(arithmetic, true, sums, divide_rounding_up(terms, plan->slice), block));
  buffer_release(carried);
  buffer_release(sums);
  return ok;
}

// The result's matrix starts at `first`.
static bool multiply_blocks(const MatmulPlan *plan, Buffer *result, int64_t first) {
  if (plan->block_rows * plan->block_columns == result->size) {
    Shape shape = result->shape;
    result->shape = shape_grid(plan->m, plan->n);
    bool ok = multiply_block(plan, 0, 0, result);
    result->shape = shape;
    return ok;
  }
  bool ok = true;
  for (int64_t row = 0; ok && row < plan->m; row += plan->block_rows) {
    for (int64_t column = 0; ok && column < plan->n; column += plan->block_columns) {
      Shape shape = shape_grid(MIN(plan->block_rows, plan->m - row), MIN(plan->block_columns, plan->n - column));
      Buffer *block = buffer_create(result->type, shape);
      ok = block && multiply_block(plan, row, column, block) &&
           buffer_copy(result, first + row * plan->n + column, block, 0, block->size);
      buffer_release(block);
    }
  }
  return ok;
}

// How far an input moves, in matrices, for a step along this axis of the result's stack.
static int64_t stack_stride(Shape own, Shape stack, int axis) {
  axis -= stack.rank - own.rank;
  return axis < 0 || own.extent[axis] == 1 ? 0 : shape_size(shape_part(own, axis + 1, own.rank));
}

static int64_t matrix_for(Shape own, Shape stack, int64_t position) {
  int64_t matrix = 0;
  for (int axis = stack.rank - 1; axis >= 0; position /= stack.extent[axis--])
    matrix += position % stack.extent[axis] * stack_stride(own, stack, axis);
  return matrix;
}

// An input with a matrix of `size` for each of the stack's, for the caller to release.
static Buffer *stretch(Buffer *input, Shape own, Shape stack, int64_t size) {
  if (shape_size(own) == shape_size(stack)) return buffer_retain(input);
  int64_t strides[SHAPE_MAX_RANK];
  Shape shape = stack;
  for (int axis = 0; axis < stack.rank; axis++) strides[axis] = stack_stride(own, stack, axis) * size;
  strides[shape.rank] = 1;
  shape.extent[shape.rank++] = size;
  Buffer *copy = buffer_create(input->type, shape);
  if (!copy || rearrange_buffer(copy, shape, input, strides, "gpu.matmul")) return copy;
  buffer_release(copy);
  return NULL;
}

static bool suits_one_dispatch(const Product *product) {
  const UserCode *user = product->arithmetic.user;
  int64_t m = product->m, k = product->k, n = product->n;
  return !product->tile && product->parts <= 1 && m * k * n <= library_tuning()->matmul->stacked_terms &&
         k <= (user && user->code.source.loops ? MOST_TURNS_AROUND_LOOPS : MOST_TURNS) &&
         shape_size(product->stack) * k * MAX(m, n) <= window_limit(product);
}

static bool multiply_stacks(const Product *product, Buffer *a, Buffer *b, Buffer *result) {
  int32_t m = (int32_t)product->m, k = (int32_t)product->k, n = (int32_t)product->n;
  int32_t count = (int32_t)shape_size(product->stack);
  CellBlock block = choose_block(product);
  int32_t grid[] = {(int32_t)divide_rounding_up(n, block.columns), (int32_t)divide_rounding_up(m, block.rows), true};
  Program *program = prepare_fold(&product->arithmetic, (FoldVariant){.block = block, .finishes = true}, grid, result);
  if (!program) return false;
  program_bind(program, FOLD_A, a);
  program_bind(program, FOLD_B, b);
  program_set(program, FOLD_A_LAYOUT, (int32_t[]){0, k, m * k});
  program_set(program, FOLD_B_LAYOUT, (int32_t[]){0, n, k * n});
  program_set(program, FOLD_SIZE, (int32_t[]){m, n, count * k, k});
  program_set_work(program, product->arithmetic.user ? 0 : result->size * k);
  return program_run_cells(program, (int64_t)count * grid[0] * grid[1]);
}

// All of a stack of small matrices at once.
static bool multiply_small(const Product *product, Buffer *result) {
  int64_t m = product->m, k = product->k, n = product->n;
  Buffer *a = stretch(product->a, product->a_stack, product->stack, m * k);
  Buffer *b = a ? stretch(product->b, product->b_stack, product->stack, k * n) : NULL;
  bool ok = b && multiply_stacks(product, a, b, result);
  buffer_release(a);
  buffer_release(b);
  return ok;
}

static bool multiply(const Product *product, Buffer *result) {
  if (product_is_by_vector(product)) return multiply_by_vector(product, result);
  int64_t count = shape_size(product->stack);
  if (count > 1 && suits_one_dispatch(product)) return multiply_small(product, result);
  MatmulPlan plan = make_plan(product);
  for (int64_t position = 0; position < count; position++) {
    plan.a_first = matrix_for(product->a_stack, product->stack, position) * plan.m * plan.k;
    plan.b_first = matrix_for(product->b_stack, product->stack, position) * plan.k * plan.n;
    if (!multiply_blocks(&plan, result, position * plan.m * plan.n)) return false;
  }
  return true;
}

bool matmul_is_worth_measuring(const Product *product) {
  enum { MANY_TERMS = 1 << 17 };
  return product->tile || count_terms(product) >= MANY_TERMS ||
         tile_choose(TILES_LIGHT, (CellBlock){1, 1}, product->m, product->k, product->n);
}

// Proves what it can about a product of whole numbers: from the inputs' types, or else from their values.
static bool rule_out_overflow(Product *product) {
  Arithmetic *arithmetic = &product->arithmetic;
  int64_t k = product->k;
  if (arithmetic->overflow == OVERFLOW_NEVER) return true;
  Bounds bounds[] = {bounds_of_type(arithmetic->a), bounds_of_type(arithmetic->b)};
  arithmetic_bound(arithmetic, bounds[0], bounds[1], k);
  if (arithmetic->overflow == OVERFLOW_NEVER && arithmetic->sum != TYPE_LONG) return true;
  if (device_info()->int64 && !matmul_is_worth_measuring(product)) return true;
  if (!bounds_measure((Buffer *[]){product->a, product->b}, bounds)) return false;
  arithmetic_bound(arithmetic, bounds[0], bounds[1], k);
  return true;
}

// A user's function may have captured any buffer.
static bool may_read_out(const Product *product) {
  const UserCode *user = product->arithmetic.user;
  for (int i = 0; user && i < user->code.slot_count; i++) {
    if (user->code.slots[i].kind != SLOT_UNIFORM) return true;
  }
  return product->out == product->a || product->out == product->b;
}

static bool multiply_to_out(const Product *product) {
  Buffer *out = product->out;
  if (!may_read_out(product)) {
    buffer_clear_taint(out);
    return multiply(product, out);
  }
  Buffer *fresh = buffer_create(out->type, out->shape);
  bool ok = fresh && multiply(product, fresh);
  if (ok) buffer_swap(out, fresh);
  buffer_release(fresh);
  return ok;
}

bool matmul(Product product) {
  if (product.out->size == 0) return true;
  if (product.a->size == 0) {
    int64_t zero;
    return arithmetic_empty_sum(&product.arithmetic, &zero) && buffer_fill(product.out, &zero);
  }
  // With one b for all, a's matrices are the rows of one tall one.
  if (shape_size(product.b_stack) == 1) {
    product.m *= shape_size(product.stack);
    product.a_stack = product.b_stack = product.stack = (Shape){0};
  }
  if (!rule_out_overflow(&product)) return false;
  if (product.tile && !tile_check(product.tile, operand_bytes(&product.arithmetic))) return false;
  // Programs serve every line of the script, so a cell that does not fit is raised now, at its own.
  return multiply_to_out(&product) && (!arithmetic_may_not_fit(&product.arithmetic) || faults_collect());
}
