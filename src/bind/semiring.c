#include "bind/semiring.h"

#include <lualib.h>
#include <math.h>
#include <stdlib.h>

#include "kernel/functions.h"
#include "values/loader.h"

// Pushes the semiring's add and mul. Returns whether its zero is true or false.
static bool check_user_semiring(lua_State *L, int index, Arithmetic *arithmetic) {
  static const char *const fields[] = {"add", "mul", "zero", NULL};
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TSTRING) bind_error(L, "a semiring's fields have names: {add = f, mul = g, zero = v}");
    bind_check_choice(L, -2, "semiring field", fields);
  }
  for (int i = 0; fields[i]; i++) {
    if (!option_push(L, index, fields[i]))
      bind_error(L, "the semiring has no '%s': it needs add, mul and zero", fields[i]);
    if (i < 2 ? lua_isfunction(L, -1) : lua_isboolean(L, -1) || lua_type(L, -1) == LUA_TNUMBER) continue;
    bind_error(L, "the semiring's %s must be a %s, got %s", fields[i], i < 2 ? "function" : "number or a boolean",
               bind_type_name(L, -1));
  }
  bool is_boolean = lua_isboolean(L, -1);
  arithmetic->semiring = SEMIRING_USER;
  arithmetic->zero = is_boolean ? (Number){true, lua_toboolean(L, -1)}
                                : (Number){lua_isinteger(L, -1), lua_tointeger(L, -1), lua_tonumber(L, -1)};
  lua_pop(L, 1);
  return is_boolean;
}

static KnownAdd known_add(lua_State *L, int index) {
  static lua_CFunction min, max;
  lua_CFunction add = lua_tocfunction(L, index);
  if (add && !min) {
    // A library of its own, since a script may have changed the global one.
    lua_pushcfunction(L, luaopen_math);
    lua_call(L, 0, 1);
    lua_getfield(L, -1, "max");
    lua_getfield(L, -2, "min");
    max = lua_tocfunction(L, -2);
    min = lua_tocfunction(L, -1);
    lua_pop(L, 3);
  }
  return !add ? ADD_OTHER : add == min ? ADD_MIN : add == max ? ADD_MAX : ADD_OTHER;
}

// Pushes the scout for the add and mul on top of the stack, if the product is worth it. Returns a name for the size
// of its sums, so that a translation for large ones does not stand in for small ones; or NULL.
static const char *push_scout(lua_State *L, const Product *product) {
  const Arithmetic *types = &product->arithmetic;
  bool may_narrow = types->sum == TYPE_LONG && types->zero.is_integer && llabs(types->zero.integer / 2) <= INT32_MAX;
  bool are_narrow = types->a->whole && types->b->whole && types->a != TYPE_LONG && types->b != TYPE_LONG &&
                    types->a != TYPE_BOOL && types->b != TYPE_BOOL;
  if (!may_narrow || !are_narrow || (types->result != TYPE_INT && types->result != TYPE_BYTE) ||
      !matmul_is_worth_measuring(product))
    return NULL;
  Bounds bounds[2];
  bind_ensure(L, bounds_measure((Buffer *[]){product->a, product->b}, bounds));
  loader_require(L, "gpuhost.scout");
  lua_pushvalue(L, -3);
  lua_pushvalue(L, -3);
  lua_pushinteger(L, types->zero.integer);
  lua_pushinteger(L, product->k);
  double largest = 1;
  for (int i = 0; i < 2; i++) {
    lua_pushinteger(L, (lua_Integer)floor(bounds[i].lowest));
    lua_pushinteger(L, (lua_Integer)ceil(bounds[i].highest));
    largest = fmax(largest, fmax(-bounds[i].lowest, bounds[i].highest));
  }
  lua_call(L, 8, 1);
  static const char *const sizes[] = {"8 bits", "16 bits", "24 bits", "32 bits", "more"};
  return sizes[ilogb(largest) / 8];
}

static void compile_user_semiring(lua_State *L, Product *product) {
  Arithmetic *arithmetic = &product->arithmetic;
  // These skip a term that is NaN, as the device's do; but they keep a sum that is.
  if (arithmetic->sum != TYPE_BOOL && !isnan(arithmetic->zero.real)) arithmetic->known_add = known_add(L, -2);
  int mul = lua_gettop(L);
  const char *scout = push_scout(L, product);
  const FunctionRequest requests[] = {
      {mul - 1, "user_add", arithmetic->sum, {arithmetic->sum, arithmetic->sum}},
      {mul, "user_mul", arithmetic->sum, {arithmetic->left, arithmetic->right}},
      {mul + 1, scout, arithmetic->sum, .is_scout = true},
  };
  arithmetic->user = kernel_functions_compile(L, requests, scout ? 3 : 2);
  if (scout) arithmetic->sum = kernel_functions_sum(arithmetic->user);
}

void bind_check_arithmetic(lua_State *L, int options, Product *product) {
  Arithmetic *arithmetic = &product->arithmetic;
  if (!option_push(L, options, "semiring")) {
    arithmetic->semiring = SEMIRING_ORDINARY;
  } else if (lua_type(L, -1) == LUA_TSTRING) {
    arithmetic->semiring = (Semiring)bind_check_choice(L, -1, "semiring", semiring_names);
  } else if (!lua_istable(L, -1)) {
    bind_error(L, "semiring must be a name or {add = f, mul = g, zero = v}, got %s", bind_type_name(L, -1));
  } else {
    bool sums_booleans = check_user_semiring(L, lua_gettop(L), arithmetic);
    const ElementType *result = arithmetic->result;
    if (result && sums_booleans != (result == TYPE_BOOL)) {
      bind_error(L, "the semiring's zero is a %s, and the result's type is %s", sums_booleans ? "boolean" : "number",
                 result->name);
    }
    if (!result && sums_booleans) arithmetic->result = TYPE_BOOL;
    if (!result && !sums_booleans && arithmetic->a == TYPE_BOOL && arithmetic->b == TYPE_BOOL)
      arithmetic->result = TYPE_INT;
  }
  bind_ensure(L, arithmetic_choose_types(arithmetic));
  if (arithmetic->semiring == SEMIRING_USER) compile_user_semiring(L, product);
}
