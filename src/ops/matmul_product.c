#include "ops/matmul_product.h"

#include <inttypes.h>

#include "base/error.h"

bool product_measure(Product *product, Shape *result) {
  Shape a = product->a->shape, b = product->b->shape;
  product->m = a.rank > 1 ? a.extent[a.rank - 2] : 1;
  product->k = a.extent[a.rank - 1];
  product->n = b.rank > 1 ? b.extent[b.rank - 1] : 1;
  int64_t rows = b.extent[b.rank > 1 ? b.rank - 2 : 0];
  if (product->k != rows) {
    return fail("cannot multiply %s by %s: a has %" PRId64 " columns and b has %" PRId64 " rows", shape_text(a).text,
                shape_text(b).text, product->k, rows);
  }
  product->stack = product->a_stack = shape_part(a, 0, a.rank - 2);
  product->b_stack = shape_part(b, 0, b.rank - 2);
  if (!shape_broadcast(&product->stack, product->b_stack)) {
    return fail("cannot multiply %s by %s: the axes before the last two do not broadcast", shape_text(a).text,
                shape_text(b).text);
  }
  Shape shape = product->stack;
  if (a.rank > 1) shape.extent[shape.rank++] = product->m;
  if (b.rank > 1) shape.extent[shape.rank++] = product->n;
  *result = shape.rank ? shape : shape_flat(1);
  return true;
}
