#include "ops/associative.h"

#include <math.h>

#include "ops/recipe.h"

typedef struct {
  int relative, absolute, roundings; // powers of ten
} Tolerance;

static Tolerance tolerance_of(const ElementType *type) {
  return type->scalar == SCALAR_DOUBLE ? (Tolerance){-9, -12, -14} : (Tolerance){-4, -5, -6};
}

double associative_tolerance(const ElementType *type, double largest) {
  return pow(10, tolerance_of(type).absolute) + pow(10, tolerance_of(type).relative) * largest;
}

static const double TRIAL_SIZE = 0.0625;

double associative_enlargement(double gap, double largest) {
  bool is_tight = gap <= pow(10, tolerance_of(TYPE_DOUBLE).roundings) * largest;
  return !is_tight && largest < TRIAL_SIZE ? TRIAL_SIZE / largest : 1;
}

void associative_write(Text *text, const ElementType *type) {
  team_write_type(text, type);
  text_printf(text,
              "#define team_combine gh_op\n#define OP_IS_WHOLE %d\n#define OP_IS_BOOL %d\n#define OP_COMPONENTS %d\n"
              "#define OP_RTOL 1e%d\n#define OP_ATOL 1e%d\n#define OP_ROUNDINGS 1e%d\n#define OP_TRIAL_SIZE %g\n",
              type->whole, type == TYPE_BOOL, type->components, tolerance_of(type).relative,
              tolerance_of(type).absolute, tolerance_of(type).roundings, TRIAL_SIZE);
}
