#include "ops/vectors.h"

#include "base/error.h"

bool vectors_see(Vectors *vectors, Buffer *buffer, int fewest, const char *what) {
  if (!element_refuse_matrix(buffer->type, what)) return false;
  int64_t row = buffer->shape.rank > 1 ? buffer->shape.extent[buffer->shape.rank - 1] : 1;
  // A place may be whole. A colour may not, as it could run to 1 or to 255.
  bool is_real = buffer->type == TYPE_FLOAT || buffer->type == TYPE_DOUBLE;
  bool is_place = fewest == 2 && buffer->type->components == 1 && buffer->type != TYPE_BOOL;
  bool by_rows = (is_real || is_place) && row > 1 && row >= fewest && row <= 4;
  if (!by_rows && buffer->type->components < fewest && buffer->size > 0) {
    return fail("%s must be a buffer of %sfloat3 or float4, or of float with that many columns; got %s %s", what,
                fewest == 2 ? "float2, " : "", buffer->type->name, shape_text(buffer->shape).text);
  }
  int stride = by_rows ? (int)row : 1;
  *vectors =
      (Vectors){buffer, by_rows ? element_type_of(TYPE_FLOAT, stride) : buffer->type, buffer->size / stride, stride};
  return true;
}
