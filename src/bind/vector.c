// gpu.vec2, vec3 and vec4, their operators, and the functions that take vectors and numbers alike.
#include <math.h>
#include <string.h>

#include "bind/openers.h"
#include "values/buffer.h"
#include "values/list.h"
#include "values/loader.h"
#include "values/vector.h"

// A number is a vector of one here, and stands for every component.
static Vector check_operand(lua_State *L, int index, const char *what) {
  const Vector *vector = class_test(L, index, &vector_class);
  if (vector) return *vector;
  if (lua_type(L, index) == LUA_TNUMBER) {
    double value = lua_tonumber(L, index);
    return (Vector){.count = 1, .components = {value, value, value, value}};
  }
  lua_Integer count = list_test(L, index) ? luaL_len(L, index) : 0;
  const BufferBox *box = class_test(L, index, &buffer_class);
  bool is_array = box && box->buffer && (box->buffer->shape.rank > 1 || box->buffer->type->components > 1);
  if (count < 2 || count > 4 || is_array) {
    bind_error(L, "%s takes numbers, vectors and lists of 2 to 4 numbers, got %s%s", what, bind_type_name(L, index),
               box ? ": gpu.math's functions work on each cell" : "");
  }
  Vector listed = {.count = (int)count};
  scalars_check(L, index, TYPE_DOUBLE, listed.count, listed.components, "the list");
  return listed;
}

// Reads the first `count` arguments, and returns the size that they share.
static int check_operands(lua_State *L, Vector *operands, int count, const char *what) {
  int size = 1;
  for (int i = 0; i < count; i++) {
    operands[i] = check_operand(L, i + 1, what);
    if (operands[i].count == 1) continue;
    if (size > 1 && size != operands[i].count)
      bind_error(L, "%s needs vectors of one size, got a vec%d and a vec%d", what, size, operands[i].count);
    size = operands[i].count;
  }
  return size;
}

static int push_result(lua_State *L, const double *components, int count) {
  if (count == 1) {
    lua_pushnumber(L, components[0]);
  } else {
    memcpy(vector_push(L, count)->components, components, (size_t)count * sizeof *components);
  }
  return 1;
}

static int construct(lua_State *L, int size) {
  const char *name = (const char *[]){"gpu.vec2", "gpu.vec3", "gpu.vec4"}[size - 2];
  int arguments = lua_gettop(L), found = 0;
  Vector result = {0};
  for (int i = 1; i <= arguments; i++) {
    Vector part = check_operand(L, i, name);
    // As in GLSL, a lone number fills the vector and a lone longer vector is cut.
    if (arguments == 1 && (part.count == 1 || (part.class && part.count > size)))
      return push_result(L, part.components, size);
    for (int c = 0; c < part.count; c++, found++) result.components[found % 4] = part.components[c];
  }
  if (arguments > 0 && found != size) bind_error(L, "%s needs 1 or %d components, got %d", name, size, found);
  return push_result(L, result.components, size);
}

static int vec2(lua_State *L) { return construct(L, 2); }
static int vec3(lua_State *L) { return construct(L, 3); }
static int vec4(lua_State *L) { return construct(L, 4); }

static double apply(lua_State *L, int operation, double a, double b) {
  switch (operation) {
  case LUA_OPADD: return a + b;
  case LUA_OPSUB: return a - b;
  case LUA_OPMUL: return a * b;
  case LUA_OPDIV: return a / b;
  case LUA_OPUNM: return -a;
  default: break;
  }
  lua_pushnumber(L, a);
  lua_pushnumber(L, b);
  lua_arith(L, operation);
  double result = lua_tonumber(L, -1);
  lua_pop(L, 1);
  return result;
}

static const struct {
  const char *event, *what;
} operators[] = {
    [LUA_OPADD] = {"__add", "'+'"}, [LUA_OPSUB] = {"__sub", "'-'"},    [LUA_OPMUL] = {"__mul", "'*'"},
    [LUA_OPMOD] = {"__mod", "'%'"}, [LUA_OPPOW] = {"__pow", "'^'"},    [LUA_OPDIV] = {"__div", "'/'"},
    [LUA_OPUNM] = {"__unm", "'-'"}, [LUA_OPIDIV] = {"__idiv", "'//'"},
};

static int arithmetic(lua_State *L) {
  int operation = (int)lua_tointeger(L, lua_upvalueindex(1));
  // A matrix or a buffer on the right knows what to do with a vector.
  if (lua_isuserdata(L, 2) && !class_test(L, 2, &vector_class) &&
      luaL_getmetafield(L, 2, operators[operation].event) != LUA_TNIL) {
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, 1);
    return 1;
  }
  Vector v[2];
  int size = check_operands(L, v, 2, operators[operation].what);
  for (int c = 0; c < size; c++) v[0].components[c] = apply(L, operation, v[0].components[c], v[1].components[c]);
  return push_result(L, v[0].components, size);
}

static int equal(lua_State *L) {
  const Vector *a = class_test(L, 1, &vector_class), *b = class_test(L, 2, &vector_class);
  bool same = a && b && a->count == b->count;
  for (int c = 0; same && c < a->count; c++) same = a->components[c] == b->components[c];
  lua_pushboolean(L, same);
  return 1;
}

// Fills `picked` with the components that the key at index 2 names, and returns how many; 0 if it is no swizzle.
static int parse_swizzle(lua_State *L, const Vector *vector, int picked[4]) {
  if (lua_type(L, 2) == LUA_TNUMBER) {
    lua_Integer position = lua_tointeger(L, 2);
    if (position < 1 || position > vector->count) return 0;
    picked[0] = (int)position - 1;
    return 1;
  }
  size_t length = 0;
  const char *name = lua_tolstring(L, 2, &length);
  if (length < 1 || length > 4) return 0;
  const char *letters = strspn(name, "xyzw") == length ? "xyzw" : "rgba";
  if (strspn(name, letters) != length) return 0;
  for (size_t i = 0; i < length; i++) {
    picked[i] = (int)(strchr(letters, name[i]) - letters);
    if (picked[i] >= vector->count) bind_error(L, "a vec%d has no component '%c'", vector->count, name[i]);
  }
  return (int)length;
}

static int get(lua_State *L) {
  const Vector *vector = class_check(L, 1, &vector_class);
  int picked[4], count = parse_swizzle(L, vector, picked);
  double components[4];
  for (int i = 0; i < count; i++) components[i] = vector->components[picked[i]];
  return count ? push_result(L, components, count) : 0;
}

static int refuse_assignment(lua_State *L) {
  const Vector *vector = class_check(L, 1, &vector_class);
  int picked[4];
  int changed = parse_swizzle(L, vector, picked) ? picked[0] : 0;
  const char *parts[4] = {"v.x", ", v.y", ", v.z", ", v.w"};
  parts[changed] = changed ? ", value" : "value";
  for (int c = vector->count; c < 4; c++) parts[c] = "";
  bind_error(L, "a vector is immutable: assign a whole new one, as in v = gpu.vec%d(%s%s%s%s) or b[i] = gpu.vec%d(...)",
             vector->count, parts[0], parts[1], parts[2], parts[3], vector->count);
}

static int count_components(lua_State *L) {
  lua_pushinteger(L, ((const Vector *)class_check(L, 1, &vector_class))->count);
  return 1;
}

static int describe(lua_State *L) {
  const Vector *vector = class_check(L, 1, &vector_class);
  lua_pushfstring(L, "vec%d(", vector->count);
  for (int c = 0; c < vector->count; c++)
    lua_pushfstring(L, c + 1 < vector->count ? "%f, " : "%f)", vector->components[c]);
  lua_concat(L, vector->count + 1);
  return 1;
}

static double dot_product(const Vector *a, const Vector *b) {
  double sum = 0;
  for (int c = 0; c < a->count; c++) sum += a->components[c] * b->components[c];
  return sum;
}

static int dot(lua_State *L) {
  Vector v[2];
  check_operands(L, v, 2, "gpu.dot");
  if (v[0].count != v[1].count) bind_error(L, "gpu.dot needs two vectors or two numbers, got one of each");
  lua_pushnumber(L, dot_product(&v[0], &v[1]));
  return 1;
}

static int cross(lua_State *L) {
  Vector v[2];
  check_operands(L, v, 2, "gpu.cross");
  if (v[0].count != 3 || v[1].count != 3) bind_error(L, "gpu.cross needs two vec3 values");
  const double *a = v[0].components, *b = v[1].components;
  return push_result(L, (double[]){a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]}, 3);
}

static int length(lua_State *L) {
  Vector v = check_operand(L, 1, "gpu.length");
  lua_pushnumber(L, v.count == 1 ? fabs(v.components[0]) : sqrt(dot_product(&v, &v)));
  return 1;
}

static int normalize(lua_State *L) {
  Vector v = check_operand(L, 1, "gpu.normalize");
  double size = sqrt(dot_product(&v, &v));
  for (int c = 0; c < v.count; c++) v.components[c] /= size;
  return push_result(L, v.components, v.count);
}

static int mix(lua_State *L) {
  Vector v[3];
  int size = check_operands(L, v, 3, "gpu.mix");
  double *from = v[0].components, *to = v[1].components, *share = v[2].components;
  for (int c = 0; c < size; c++) from[c] = from[c] * (1 - share[c]) + to[c] * share[c];
  return push_result(L, from, size);
}

// math.min(math.max(x, low), high), so integers stay integers and NaN stays NaN.
static int clamp(lua_State *L) {
  Vector v[3];
  int size = check_operands(L, v, 3, "gpu.clamp");
  if (size == 1) {
    int raised = lua_compare(L, 1, 2, LUA_OPLT) ? 2 : 1;
    lua_pushvalue(L, lua_compare(L, 3, raised, LUA_OPLT) ? 3 : raised);
    if (!lua_isinteger(L, 1) || !lua_isinteger(L, 2) || !lua_isinteger(L, 3)) lua_pushnumber(L, lua_tonumber(L, -1));
    return 1;
  }
  double *x = v[0].components, *low = v[1].components, *high = v[2].components;
  for (int c = 0; c < size; c++) {
    if (x[c] < low[c]) x[c] = low[c];
    if (high[c] < x[c]) x[c] = high[c];
  }
  return push_result(L, x, size);
}

// After the generator is in place, as gpu.math holds math.random too.
void bind_open_maths(lua_State *L) {
  loader_require(L, "gpuhost.maths");
  lua_getfield(L, -1, "library");
  lua_setfield(L, -3, "math");
  lua_getfield(L, -1, "sample");
  lua_setfield(L, -3, "sample");
  lua_pop(L, 1);
}

void bind_open_vector(lua_State *L) {
  static const luaL_Reg functions[] = {{"vec2", vec2},   {"vec3", vec3},     {"vec4", vec4},           {"dot", dot},
                                       {"cross", cross}, {"length", length}, {"normalize", normalize}, {"mix", mix},
                                       {"clamp", clamp}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {
      {"__index", get}, {"__newindex", refuse_assignment}, {"__len", count_components},
      {"__eq", equal},  {"__tostring", describe},          {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  class_define(L, &vector_class, metamethods, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &vector_class);
  for (int operation = 0; operation <= LUA_OPUNM; operation++) {
    if (!operators[operation].event) continue;
    lua_pushinteger(L, operation);
    lua_pushcclosure(L, arithmetic, 1);
    lua_setfield(L, -2, operators[operation].event);
  }
  lua_pop(L, 1);
}
