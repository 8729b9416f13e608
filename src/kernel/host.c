#include "kernel/host.h"

#include <float.h>
#include <math.h>

static double all_ones_over(double most) {
  int exponent = 0;
  frexp(most, &exponent);
  return most < 1 ? 0 : ldexp(1, exponent) - 1;
}

static bool overflows_float(double value, double margin) {
  double size = fabs(value);
  return (size > 0 && size < FLT_MIN * margin) || (size * margin >= 0x1.ffffffp127 && size < INFINITY);
}

// The plan keeps each step's function at minus its position, from 1.
static double call_step(lua_State *L, const KernelCall *call, int position, double a, double b) {
  lua_getiuservalue(L, call->anchor, 1);
  lua_rawgeti(L, -1, -1 - position);
  lua_pushnumber(L, a);
  lua_pushnumber(L, b);
  lua_call(L, 2, 1);
  double result = lua_isboolean(L, -1) ? lua_toboolean(L, -1) : lua_tonumber(L, -1);
  lua_pop(L, 2);
  return result;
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
    case HOST_SHARE: known[i] = (double)(step->b ? call->share.end - call->share.first : call->share.first); break;
    case HOST_ADD: known[i] = a + b; break;
    case HOST_MULTIPLY: known[i] = a * b; break;
    case HOST_DIVIDE: known[i] = floor(a / b); break;
    case HOST_MIN: known[i] = a < b ? a : b; break;
    case HOST_MAX: known[i] = a < b ? b : a; break;
    case HOST_POWER: known[i] = pow(a, b); break;
    case HOST_MASK: known[i] = all_ones_over(fmax(a, b)); break;
    case HOST_OVERFLOWS: known[i] = overflows_float(a, b); break;
    case HOST_CALL: known[i] = call_step(L, call, i, a, b); break;
    case HOST_GUARD:
      if (!(a <= b + step->value)) return false;
    }
  }
  return true;
}
