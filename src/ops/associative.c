#include "ops/associative.h"

#include <math.h>

#include "ops/recipe.h"

typedef struct {
  int relative, absolute; // powers of ten
} Tolerance;

static Tolerance tolerance_of(const ElementType *type) {
  return type->scalar == SCALAR_DOUBLE ? (Tolerance){-9, -12} : (Tolerance){-4, -5};
}

double associative_tolerance(const ElementType *type, double largest) {
  return pow(10, tolerance_of(type).absolute) + pow(10, tolerance_of(type).relative) * largest;
}

void associative_write(Text *text, const char *op, const ElementType *type) {
  team_write_type(text, type);
  text_printf(text, "#define team_combine %s\n#define OP_IS_WHOLE %d\n", op, type->whole);
  if (type->whole) return;
  text_printf(text, "#define OP_RTOL 1e%d\n#define OP_ATOL 1e%d\n", tolerance_of(type).relative,
              tolerance_of(type).absolute);
  static const char *const largest[] = {"(v)", "max((v).x, (v).y)", "max(max((v).x, (v).y), (v).z)",
                                        "max(max((v).x, (v).y), max((v).z, (v).w))"};
  text_printf(text, "#define op_largest(v) %s\n", largest[type->components - 1]);
}
