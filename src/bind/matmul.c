// gpu.matmul.
#include "ops/matmul.h"

#include "bind/openers.h"
#include "bind/semiring.h"
#include "bind/tiles.h"
#include "ops/rearrange.h"
#include "ops/transpose.h"
#include "values/buffer.h"
#include "values/loader.h"

enum { A = 1, B, OPTIONS, TUNING };

// Pushes a copy with the last two axes swapped.
static Buffer *push_transposed(lua_State *L, Buffer *source) {
  Shape shape = source->shape;
  int last = shape.rank - 1;
  int64_t strides[SHAPE_MAX_RANK];
  for (int d = 0; d < last - 1; d++) strides[d] = shape_size(shape_part(shape, d + 1, shape.rank));
  strides[last - 1] = 1;
  strides[last] = shape.extent[last - 1] = source->shape.extent[last];
  shape.extent[last] = source->shape.extent[last - 1];
  Buffer *copy = bind_push_scratch(L, source->type, shape);
  bind_ensure(L, shape.rank == 2 ? transpose_buffer(copy, source, shape.extent[1], shape.extent[0])
                                 : rearrange_buffer(copy, shape, source, strides, "gpu.matmul"));
  return copy;
}

static bool is_transposed(lua_State *L, const Buffer *input, const char *option) {
  return option_boolean(L, OPTIONS, option, false) && input->shape.rank > 1;
}

// A built-in mul is commutative, so a transposed matrix and a vector can trade sides, which saves the copy.
static void check_inputs(lua_State *L, Product *product) {
  Buffer *a = bind_check_buffer(L, A), *b = bind_check_buffer(L, B);
  bool turns_a = is_transposed(L, a, "transposeA"), turns_b = is_transposed(L, b, "transposeB");
  bool is_built_in = !option_push(L, OPTIONS, "semiring") || lua_type(L, -1) == LUA_TSTRING;
  bool trades = is_built_in && (turns_a || turns_b) && a->shape.rank + b->shape.rank == 3 &&
                a->shape.extent[0] == b->shape.extent[b->shape.rank - 1];
  product->a = trades ? b : turns_a ? push_transposed(L, a) : a;
  product->b = trades ? a : turns_b ? push_transposed(L, b) : b;
  product->arithmetic.a = product->a->type;
  product->arithmetic.b = product->b->type;
}

// Pushes the option `out`, if it is given.
static Buffer *check_out(lua_State *L, Shape shape, const ElementType *type) {
  if (!option_push(L, OPTIONS, "out")) return NULL;
  Buffer *out = bind_test_buffer(L, -1);
  if (!out) bind_error(L, "out must be a buffer, got %s", bind_type_name(L, -1));
  if (!shape_equal(out->shape, shape)) {
    bind_error(L, "out has the shape %s, and the product's is %s", shape_text(out->shape).text, shape_text(shape).text);
  }
  if (type && type != out->type) bind_error(L, "out holds %s, and type is %s", out->type->name, type->name);
  return out;
}

static int multiply(lua_State *L, Product product) {
  static const char *const options[] = {"semiring", "type", "splitK", "out", "transposeA", "transposeB", NULL};
  Arithmetic *arithmetic = &product.arithmetic;
  bind_check_buffer(L, A);
  bind_check_buffer(L, B);
  lua_settop(L, OPTIONS);
  options_check(L, OPTIONS, options);
  check_inputs(L, &product);
  Shape shape;
  bind_ensure(L, product_measure(&product, &shape));
  product.parts = option_count(L, OPTIONS, "splitK", -1);
  if (product.parts == 0) bind_error(L, "splitK must be a number of parts from 1 up, got 0");
  if (product.parts < 0) product.parts = 0;
  if (option_push(L, OPTIONS, "type")) arithmetic->result = bind_check_type(L, -1, NULL);
  product.out = check_out(L, shape, arithmetic->result);
  int out_index = lua_gettop(L);
  if (product.out) arithmetic->result = product.out->type;
  bind_load_tuned_tiles(L);
  bind_check_arithmetic(L, OPTIONS, &product);
  if (product.out) {
    lua_pushvalue(L, out_index);
  } else {
    product.out = bind_push_new_buffer(L, arithmetic->result, shape);
  }
  bind_ensure(L, matmul(product));
  bind_write_back(L, -1);
  return 1;
}

static int gpu_matmul(lua_State *L) { return multiply(L, (Product){0}); }

// native.matmul(a, b, options, tile, window): gpu.matmul with the tile, the window limit or both fixed.
static int native_matmul(lua_State *L) {
  Tile tile = lua_isnoneornil(L, TUNING) ? (Tile){0} : bind_check_tile(L, TUNING);
  Product product = {.tile = lua_isnoneornil(L, TUNING) ? NULL : &tile, .window = luaL_optinteger(L, TUNING + 1, 0)};
  luaL_argcheck(L, product.window >= 0, TUNING + 1, "a window cannot be negative");
  return multiply(L, product);
}

void bind_open_matmul(lua_State *L) {
  static const luaL_Reg native[] = {{"matmul", native_matmul}, {NULL, NULL}};
  lua_pushcfunction(L, gpu_matmul);
  lua_setfield(L, -2, "matmul");
  loader_require(L, "gpuhost.native");
  luaL_setfuncs(L, native, 0);
  lua_pop(L, 1);
}
