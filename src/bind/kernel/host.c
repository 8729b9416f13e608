#include <math.h>

#include "bind/kernel/kernel.h"

static double all_ones_over(double most) {
  int exponent = 0;
  frexp(most, &exponent);
  return most < 1 ? 0 : ldexp(1, exponent) - 1;
}

bool kernel_evaluate(lua_State *L, const KernelCall *call) {
  Kernel *kernel = call->kernel;
  double *known = kernel->known;
  kernel->known_for = call->serial;
  for (int i = 0; i < kernel->step_count; i++) {
    const HostStep *step = &kernel->steps[i];
    bool is_leaf = step->op < HOST_ADD;
    double a = is_leaf ? 0 : known[step->a], b = is_leaf ? 0 : known[step->b];
    switch (step->op) {
    case HOST_CONSTANT: known[i] = step->value; break;
    case HOST_NUMBER: known[i] = lua_tonumber(L, call->anchor + 1 + step->a); break;
    case HOST_SIZE: known[i] = (double)call->captured[step->a].shape.extent[step->b]; break;
    case HOST_EXTENT: known[i] = (double)call->shape.extent[step->b]; break;
    case HOST_ADD: known[i] = a + b; break;
    case HOST_MULTIPLY: known[i] = a * b; break;
    case HOST_DIVIDE: known[i] = floor(a / b); break;
    case HOST_MIN: known[i] = a < b ? a : b; break;
    case HOST_MAX: known[i] = a < b ? b : a; break;
    case HOST_POWER: known[i] = pow(a, b); break;
    case HOST_MASK: known[i] = all_ones_over(fmax(a, b)); break;
    case HOST_GUARD:
      if (!(a <= b + step->value)) return false;
    }
  }
  return true;
}
