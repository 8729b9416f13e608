// gpu.matmul, and what its tuner needs.
#include <inttypes.h>
#include <lualib.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/folders.h"
#include "base/memory.h"
#include "bind/openers.h"
#include "io/output.h"
#include "kernel/functions.h"
#include "ops/matmul.h"
#include "ops/rearrange.h"
#include "ops/transpose.h"
#include "values/buffer.h"
#include "values/loader.h"

enum { A = 1, B, OPTIONS, TUNING };

static const char *const family_names[] = {"light", "double", "heavy", NULL};

static const struct {
  const char *name;
  size_t offset;
} tile_fields[] = {
    {"rows", offsetof(Tile, rows)},
    {"columns", offsetof(Tile, columns)},
    {"depth", offsetof(Tile, depth)},
    {"lanesDown", offsetof(Tile, lanes_down)},
    {"lanesAcross", offsetof(Tile, lanes_across)},
    {"warpsDown", offsetof(Tile, warps_down)},
    {"warpsAcross", offsetof(Tile, warps_across)},
    {"stages", offsetof(Tile, stages)},
    {"panels", offsetof(Tile, panels)},
};

static Tile check_tile(lua_State *L, int index) {
  Tile tile;
  luaL_checktype(L, index, LUA_TTABLE);
  for (int i = 0; i < COUNT_OF(tile_fields); i++) {
    int64_t value = option_count(L, index, tile_fields[i].name, 0);
    *(int *)((char *)&tile + tile_fields[i].offset) = value < INT32_MAX ? (int)value : INT32_MAX;
  }
  return tile;
}

static void push_tile(lua_State *L, const Tile *tile) {
  lua_newtable(L);
  for (int i = 0; i < COUNT_OF(tile_fields); i++) {
    lua_pushinteger(L, *(const int *)((const char *)tile + tile_fields[i].offset));
    lua_setfield(L, -2, tile_fields[i].name);
  }
}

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

static void check_arithmetic(lua_State *L, Product *product) {
  Arithmetic *arithmetic = &product->arithmetic;
  if (!option_push(L, OPTIONS, "semiring")) {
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
  bind_ensure(L,
              shape.rank == 2 ? transpose_buffer(copy, source) : rearrange_buffer(copy, source, strides, "gpu.matmul"));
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

// Sets the product's sizes, and returns the result's shape. A vector is a row on the left and a column on the right,
// and that axis is left out of the result.
static Shape check_shapes(lua_State *L, Product *product) {
  Shape a = product->a->shape, b = product->b->shape;
  product->m = a.rank > 1 ? a.extent[a.rank - 2] : 1;
  product->k = a.extent[a.rank - 1];
  product->n = b.rank > 1 ? b.extent[b.rank - 1] : 1;
  int64_t rows = b.extent[b.rank > 1 ? b.rank - 2 : 0];
  if (product->k != rows) {
    bind_error(L, "cannot multiply %s by %s: a has %" PRId64 " columns and b has %" PRId64 " rows", shape_text(a).text,
               shape_text(b).text, product->k, rows);
  }
  product->stack = product->a_stack = shape_part(a, 0, a.rank - 2);
  product->b_stack = shape_part(b, 0, b.rank - 2);
  if (!shape_broadcast(&product->stack, product->b_stack)) {
    bind_error(L, "cannot multiply %s by %s: the axes before the last two do not broadcast", shape_text(a).text,
               shape_text(b).text);
  }
  Shape shape = product->stack;
  if (a.rank > 1) shape.extent[shape.rank++] = product->m;
  if (b.rank > 1) shape.extent[shape.rank++] = product->n;
  return shape.rank ? shape : shape_flat(1);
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

static void load_tuned_tiles(lua_State *L) {
  static bool loaded;
  if (loaded) return;
  loaded = true;
  loader_require(L, "gpuhost.tuned");
  lua_getfield(L, -1, "apply");
  lua_call(L, 0, 0);
  lua_pop(L, 1);
}

static int multiply(lua_State *L, Product product) {
  static const char *const options[] = {"semiring", "type", "splitK", "out", "transposeA", "transposeB", NULL};
  Arithmetic *arithmetic = &product.arithmetic;
  bind_check_buffer(L, A);
  bind_check_buffer(L, B);
  lua_settop(L, OPTIONS);
  options_check(L, OPTIONS, options);
  check_inputs(L, &product);
  Shape shape = check_shapes(L, &product);
  product.parts = option_count(L, OPTIONS, "splitK", -1);
  if (product.parts == 0) bind_error(L, "splitK must be a number of parts from 1 up, got 0");
  if (product.parts < 0) product.parts = 0;
  if (option_push(L, OPTIONS, "type")) arithmetic->result = bind_check_type(L, -1, NULL);
  product.out = check_out(L, shape, arithmetic->result);
  int out_index = lua_gettop(L);
  if (product.out) arithmetic->result = product.out->type;
  load_tuned_tiles(L);
  check_arithmetic(L, &product);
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
  Tile tile = lua_isnoneornil(L, TUNING) ? (Tile){0} : check_tile(L, TUNING);
  Product product = {.tile = lua_isnoneornil(L, TUNING) ? NULL : &tile, .window = luaL_optinteger(L, TUNING + 1, 0)};
  luaL_argcheck(L, product.window >= 0, TUNING + 1, "a window cannot be negative");
  return multiply(L, product);
}

static TileFamily check_family(lua_State *L) {
  bind_ensure(L, device_open());
  return (TileFamily)bind_check_choice(L, 1, "tile family", family_names);
}

// native.shippedTiles(family [, kind]): a list, the one for large products first.
static int native_shipped_tiles(lua_State *L) {
  TileFamily family = check_family(L);
  DeviceKind kind =
      lua_isnoneornil(L, 2) ? device_info()->kind : (DeviceKind)bind_check_choice(L, 2, "kind", device_kind_names);
  lua_newtable(L);
  for (int i = 0; tile_shipped(kind, family, i); i++) {
    push_tile(L, tile_shipped(kind, family, i));
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

// native.setTunedTile(family, tile): nil restores the shipped one. Raises if the device cannot run it.
static int native_set_tuned_tile(lua_State *L) {
  TileFamily family = check_family(L);
  Tile tile = lua_isnoneornil(L, 2) ? (Tile){0} : check_tile(L, 2);
  load_tuned_tiles(L);
  bind_ensure(L, tile_set_tuned(family, lua_isnoneornil(L, 2) ? NULL : &tile));
  return 0;
}

// native.saveWithFolders(path, text)
static int native_save_with_folders(lua_State *L) {
  const char *name = bind_check_string(L, 1, "a path"), *text = bind_check_string(L, 2, "the text");
  make_folders_for(name);
  Output output;
  bind_ensure(L, output_open(&output, name));
  output_write(&output, text, strlen(text));
  bind_ensure(L, output_close(&output, true));
  return 0;
}

void bind_open_matmul(lua_State *L) {
  static const luaL_Reg native[] = {{"matmul", native_matmul},
                                    {"shippedTiles", native_shipped_tiles},
                                    {"setTunedTile", native_set_tuned_tile},
                                    {"saveWithFolders", native_save_with_folders},
                                    {NULL, NULL}};
  lua_pushcfunction(L, gpu_matmul);
  lua_setfield(L, -2, "matmul");
  loader_require(L, "gpuhost.native");
  luaL_setfuncs(L, native, 0);
  lua_pop(L, 1);
}
