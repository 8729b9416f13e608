// gpu.mat2, mat3 and mat4: their operators and methods.
#include <string.h>

#include "bind/openers.h"
#include "values/buffer.h"
#include "values/list.h"
#include "values/matrix.h"
#include "values/vector.h"

static int entry_count(const Matrix *matrix) { return matrix->order * matrix->order; }

static const Matrix *check_matrix(lua_State *L, int index) {
  const Matrix *matrix = matrix_test(L, index);
  luaL_argexpected(L, matrix, index, "matrix");
  return matrix;
}

// The functions of gpu.matN have N as their upvalue.
static int own_order(lua_State *L) { return (int)lua_tointeger(L, lua_upvalueindex(1)); }

static int identity(lua_State *L) {
  Matrix *result = matrix_push(L, own_order(L));
  for (int k = 0; k < entry_count(result); k += result->order + 1) result->entries[k] = 1;
  return 1;
}

// The first argument is the table gpu.matN.
static int construct(lua_State *L) {
  int order = own_order(L), given = lua_gettop(L) - 1;
  if (given <= 0) return identity(L);
  if (given != 1 && given != order && given != order * order) {
    bind_error(L, "gpu.mat%d takes one list, %d columns or %d numbers, got %d values", order, order, order * order,
               given);
  }
  double *entries = matrix_push(L, order)->entries;
  for (int i = 0, each = order * order / given; i < given; i++, entries += each)
    scalars_check(L, i + 2, TYPE_DOUBLE, each, entries, given == 1 ? "the matrix" : each > 1 ? "a column" : "an entry");
  return 1;
}

static int outer(lua_State *L) {
  int order = own_order(L);
  double column[MATRIX_MOST_ORDER], row[MATRIX_MOST_ORDER];
  scalars_check(L, 1, TYPE_DOUBLE, order, column, "the first vector");
  scalars_check(L, 2, TYPE_DOUBLE, order, row, "the second vector");
  Matrix *result = matrix_push(L, order);
  for (int k = 0; k < order * order; k++) result->entries[k] = column[k % order] * row[k / order];
  return 1;
}

static int transpose(lua_State *L) {
  const Matrix *matrix = check_matrix(L, 1);
  int order = matrix->order;
  Matrix *result = matrix_push(L, order);
  for (int k = 0; k < order * order; k++) result->entries[k] = matrix->entries[k % order * order + k / order];
  return 1;
}

// A smaller matrix is inverted as the corner of an identity.
static int inverse(lua_State *L) {
  const Matrix *matrix = check_matrix(L, 1);
  int order = matrix->order;
  Mat4 whole = mat4_identity(), inverted;
  for (int k = 0; k < order * order; k++) whole.m[k / order * 4 + k % order] = matrix->entries[k];
  bind_ensure(L, mat4_inverse(&inverted, &whole));
  Matrix *result = matrix_push(L, order);
  for (int k = 0; k < order * order; k++) result->entries[k] = inverted.m[k / order * 4 + k % order];
  return 1;
}

static int determinant(lua_State *L) {
  const Matrix *matrix = check_matrix(L, 1);
  lua_pushnumber(L, determinant_of(matrix->entries, matrix->order));
  return 1;
}

static int trace(lua_State *L) {
  const Matrix *matrix = check_matrix(L, 1);
  double sum = 0;
  for (int k = 0; k < entry_count(matrix); k += matrix->order + 1) sum += matrix->entries[k];
  lua_pushnumber(L, sum);
  return 1;
}

_Noreturn static void refuse_operands(lua_State *L, char symbol) {
  const char *left = bind_type_name(L, 1);
  bind_error(L, "'%c' cannot take a %s and a %s", symbol, left, bind_type_name(L, 2));
}

// A buffer of vectors or matrices on the right does the operation for each of its cells. One of numbers is a list.
static bool defer_to_buffer(lua_State *L, const char *event) {
  const BufferRow *row = class_test(L, 2, &buffer_row_class);
  const BufferBox *box = row ? row->box : class_test(L, 2, &buffer_class);
  if (!box || !box->buffer || box->buffer->type->components == 1 || !luaL_getmetafield(L, 2, event)) return false;
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, 1);
  return true;
}

static int add_times(lua_State *L, double sign) {
  if (defer_to_buffer(L, sign > 0 ? "__add" : "__sub")) return 1;
  const Matrix *a = matrix_test(L, 1), *b = matrix_test(L, 2);
  if (!a || !b || a->order != b->order) refuse_operands(L, sign > 0 ? '+' : '-');
  Matrix *result = matrix_push(L, a->order);
  for (int k = 0; k < entry_count(a); k++) result->entries[k] = a->entries[k] + sign * b->entries[k];
  return 1;
}

static int add(lua_State *L) { return add_times(L, 1); }
static int subtract(lua_State *L) { return add_times(L, -1); }

static int push_scaled(lua_State *L, const Matrix *matrix, double factor, double divisor) {
  Matrix *result = matrix_push(L, matrix->order);
  for (int k = 0; k < entry_count(matrix); k++) result->entries[k] = matrix->entries[k] * factor / divisor;
  return 1;
}

static int negate(lua_State *L) { return push_scaled(L, check_matrix(L, 1), -1, 1); }

static int divide(lua_State *L) {
  if (lua_type(L, 2) != LUA_TNUMBER) refuse_operands(L, '/');
  return push_scaled(L, check_matrix(L, 1), 1, lua_tonumber(L, 2));
}

// `left` is `rows` by `order`, and `right` is `order` by `columns`.
static void product(const double *left, const double *right, int rows, int order, int columns, double *result) {
  for (int i = 0; i < rows * columns; i++) {
    result[i] = 0;
    for (int k = 0; k < order; k++) result[i] += left[rows * k + i % rows] * right[i / rows * order + k];
  }
}

// The other operand is a column on the right and a row on the left. To a mat4, three components are a point.
static int multiply_vector(lua_State *L, const Matrix *matrix, int other, int count) {
  int order = matrix->order;
  double vector[MATRIX_MOST_ORDER] = {[3] = 1}, result[MATRIX_MOST_ORDER] = {0};
  scalars_check(L, other, TYPE_DOUBLE, count, vector, "the vector");
  other == 1 ? product(vector, matrix->entries, 1, order, order, result)
             : product(matrix->entries, vector, order, order, 1, result);
  double *components = vector_push(L, count)->components;
  for (int c = 0; c < count; c++) components[c] = count < order ? result[c] / result[3] : result[c];
  return 1;
}

static bool is_flat_list(lua_State *L, int index) {
  bool is_flat = list_test(L, index) && lua_geti(L, index, 1) == LUA_TNUMBER;
  lua_settop(L, 2);
  return is_flat;
}

static int multiply(lua_State *L) {
  lua_settop(L, 2);
  if (defer_to_buffer(L, "__mul")) return 1;
  int other = matrix_test(L, 1) ? 2 : 1;
  const Matrix *matrix = check_matrix(L, 3 - other), *twin = matrix_test(L, other);
  int order = matrix->order;
  if (lua_type(L, other) == LUA_TNUMBER) return push_scaled(L, matrix, lua_tonumber(L, other), 1);
  if (twin && twin->order != order) refuse_operands(L, '*');
  lua_Integer count = is_flat_list(L, other) ? luaL_len(L, other) : entry_count(matrix);
  if (count == order || (count == 3 && order == 4)) return multiply_vector(L, matrix, other, (int)count);
  if (count != entry_count(matrix) || class_test(L, other, &vector_class)) {
    bind_error(L, "a mat%d multiplies a mat%d, a vec%d%s or a number, got %lld numbers", order, order, order,
               order == 4 ? ", a vec3" : "", count);
  }
  double factor[16];
  scalars_check(L, other, TYPE_DOUBLE, entry_count(matrix), factor, "the other factor");
  product(other == 2 ? matrix->entries : factor, other == 2 ? factor : matrix->entries, order, order, order,
          matrix_push(L, order)->entries);
  return 1;
}

static int get(lua_State *L) {
  const Matrix *matrix = check_matrix(L, 1);
  lua_Integer position = lua_type(L, 2) == LUA_TNUMBER ? lua_tointeger(L, 2) : 0;
  if (position >= 1 && position <= entry_count(matrix)) {
    lua_pushnumber(L, matrix->entries[position - 1]);
  } else {
    lua_settop(L, 2);
    lua_rawget(L, lua_upvalueindex(1));
  }
  return 1;
}

static int refuse_assignment(lua_State *L) {
  int order = check_matrix(L, 1)->order;
  bind_error(L, "a mat%d is immutable: change the list {table.unpack(m)} and pass it to gpu.mat%d", order, order);
}

static int length(lua_State *L) {
  lua_pushinteger(L, entry_count(check_matrix(L, 1)));
  return 1;
}

static int equal(lua_State *L) {
  const Matrix *a = matrix_test(L, 1), *b = matrix_test(L, 2);
  bool same = a && b && a->order == b->order;
  for (int k = 0; same && k < entry_count(a); k++) same = a->entries[k] == b->entries[k];
  lua_pushboolean(L, same);
  return 1;
}

static int describe(lua_State *L) {
  const Matrix *matrix = check_matrix(L, 1);
  lua_pushfstring(L, "mat%d(", matrix->order);
  for (int k = 0; k < entry_count(matrix); k++) {
    lua_pushfstring(L, "%s%f", k == 0 ? "{" : k % matrix->order ? ", " : "}, {", matrix->entries[k]);
    lua_concat(L, 2);
  }
  lua_pushliteral(L, "})");
  lua_concat(L, 2);
  return 1;
}

static void push_with_order(lua_State *L, const luaL_Reg *functions, int order) {
  lua_newtable(L);
  lua_pushinteger(L, order);
  luaL_setfuncs(L, functions, 1);
}

void bind_open_matrix(lua_State *L) {
  static const luaL_Reg functions[] = {{"identity", identity}, {"outer", outer}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__index", get},    {"__newindex", refuse_assignment},
                                         {"__len", length},   {"__add", add},
                                         {"__sub", subtract}, {"__unm", negate},
                                         {"__mul", multiply}, {"__div", divide},
                                         {"__eq", equal},     {"__tostring", describe},
                                         {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"transpose", transpose}, {"inverse", inverse}, {"determinant", determinant}, {"trace", trace}, {NULL, NULL}};
  for (int order = MATRIX_LEAST_ORDER; order <= MATRIX_MOST_ORDER; order++) {
    class_define(L, &matrix_classes[order], metamethods, methods);
    push_with_order(L, functions, order);
    push_with_order(L, (const luaL_Reg[]){{"__call", construct}, {NULL, NULL}}, order);
    lua_setmetatable(L, -2);
    lua_setfield(L, -2, matrix_classes[order].name);
  }
}
