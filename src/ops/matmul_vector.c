#include "ops/matmul_vector.h"

#include "ops/reduce.h"

enum { MATRIX, VECTOR, SLOT_COUNT };
// A smaller product is over sooner than a reduction's passes are set up.
enum { LEAST_TERMS = 1 << 14, LEAST_TERMS_IN_SHORT_LINES = 1 << 17, LONG_LINE = 16, FEW_ROWS = 16 };

typedef struct {
  UserCode code;
  Buffer *buffers[SLOT_COUNT];
} Operands;

static void bind_operands(const UserCode *code, Program *program, int first_slot) {
  for (int i = 0; i < SLOT_COUNT; i++) program_bind(program, first_slot + i, ((const Operands *)code)->buffers[i]);
}

bool product_is_by_vector(const Product *product) {
  const Arithmetic *types = &product->arithmetic;
  bool is_plain = types->semiring == SEMIRING_ORDINARY && !product->tile && !product->window && !product->parts;
  bool are_alike = !types->a->whole && types->b == types->a && types->result == types->a;
  bool would_copy =
      product->n == 1 ? product->k % 4 != 0 || product->m <= FEW_ROWS : product->m == 1 && product->n % 4 != 0;
  return is_plain && are_alike && shape_size(product->stack) == 1 && would_copy &&
         product->m * product->k * product->n >= (product->k >= LONG_LINE ? LEAST_TERMS : LEAST_TERMS_IN_SHORT_LINES);
}

// Its programs last as long as the process.
static Reducer *reducer_for(const ElementType *type) {
  static struct {
    Slot slots[SLOT_COUNT];
    Reducer reducer;
  } kept[2];
  Slot *slots = kept[type == TYPE_DOUBLE].slots;
  Reducer *reducer = &kept[type == TYPE_DOUBLE].reducer;
  if (reducer->tuning) return reducer;
  slots[MATRIX] = (Slot){"matrix", SLOT_CELL_IN, type};
  slots[VECTOR] = (Slot){"vector", SLOT_READ, type};
  Code code = {.source.text = "void gh_cell(int cell) { gh_fold_0(matrix * vector_load(gh_position)); }",
               .slots = slots,
               .slot_count = SLOT_COUNT};
  reducer_init(reducer, REDUCE_SUM, &type, 1, &(ProgramDesc){.label = "gpu.matmul", .user = code, .directives = ""});
  return reducer;
}

bool multiply_by_vector(const Product *product, Buffer *result) {
  bool is_on_right = product->n == 1;
  Operands operands = {{.apply = bind_operands},
                       {is_on_right ? product->a : product->b, is_on_right ? product->b : product->a}};
  AxisReduction job = {.shape = is_on_right ? shape_grid(product->m, product->k) : shape_grid(product->k, product->n),
                       .axes = 1U << is_on_right,
                       .results = {result},
                       .result_count = 1};
  return reducer_along(reducer_for(result->type), &operands.code, &job);
}
