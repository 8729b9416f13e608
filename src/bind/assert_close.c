// gpu.assertClose: walks two values side by side.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/comparison.h"
#include "bind/openers.h"
#include "values/buffer.h"
#include "values/list.h"
#include "values/loader.h"

enum { MAX_DEPTH = 16 };

typedef struct {
  int depth;
  int64_t steps[MAX_DEPTH + SHAPE_MAX_RANK + 1]; // subscripts, from 1
} Path;

typedef struct {
  char text[400];
} PathText;

// One of the two values: the Lua value at `index` or, if there is `data`, a part of a buffer.
typedef struct {
  const char *name;
  int index;
  const Buffer *buffer;
  const void *data;
  int depth;    // subscripts applied to the buffer; a component counts as one
  size_t first; // counted in parts of this depth
} Side;

typedef struct {
  lua_State *L;
  Comparison comparison;
  Path path, worst;
  bool worst_is_boolean, worst_is_float;
} Walk;

static PathText path_text(const Path *path) {
  PathText result = {""};
  size_t used = 0;
  for (int d = 0; d < path->depth && used < sizeof result.text; d++)
    used += (size_t)snprintf(result.text + used, sizeof result.text - used, "[%" PRId64 "]", path->steps[d]);
  return result;
}

static int buffer_depth(const Buffer *buffer) { return buffer->shape.rank + (buffer->type->components > 1); }

static int64_t buffer_length(const Buffer *buffer, int depth) {
  return depth < buffer->shape.rank ? buffer->shape.extent[depth] : buffer->type->components;
}

// The side's length, or -1 if it is no list. A buffer on the stack is opened, and stays there meanwhile.
static int64_t side_length(lua_State *L, Side *side) {
  Buffer *buffer = side->data ? NULL : bind_test_buffer(L, side->index);
  if (buffer) {
    *side = (Side){side->name, side->index, buffer, buffer_read(buffer)};
    bind_ensure(L, side->data);
  }
  if (side->data) return side->depth < buffer_depth(side->buffer) ? buffer_length(side->buffer, side->depth) : -1;
  return list_test(L, side->index) ? luaL_len(L, side->index) : -1;
}

// Pushes the item, if it is a Lua value.
static Side side_item(lua_State *L, Side side, int64_t length, int64_t item) {
  if (side.data) {
    side.depth++;
    side.first = side.first * (size_t)length + (size_t)item;
  } else {
    lua_geti(L, side.index, item + 1);
    side.index = lua_gettop(L);
  }
  return side;
}

typedef enum { KIND_OTHER, KIND_NUMBER, KIND_BOOLEAN } ScalarKind;

static inline ScalarKind side_scalar(lua_State *L, const Side *side, Number *number) {
  if (side->data) {
    if (side->depth < buffer_depth(side->buffer)) return KIND_OTHER;
    *number = element_get(side->buffer->type, side->data, side->first);
    return side->buffer->type == TYPE_BOOL ? KIND_BOOLEAN : KIND_NUMBER;
  }
  int type = lua_type(L, side->index);
  if (type == LUA_TBOOLEAN) {
    *number = (Number){true, lua_toboolean(L, side->index)};
    return KIND_BOOLEAN;
  }
  if (type != LUA_TNUMBER) return KIND_OTHER;
  *number = number_at(L, side->index);
  return KIND_NUMBER;
}

static const char *side_text(lua_State *L, Side *side) {
  Number number;
  ScalarKind kind = side_scalar(L, side, &number);
  if (kind != KIND_OTHER) return kind == KIND_NUMBER ? "a number" : "a boolean";
  int64_t length = side_length(L, side);
  if (side->data && side->depth == 0)
    return lua_pushfstring(L, "a %s buffer of shape %s", side->buffer->type->name,
                           shape_text(side->buffer->shape).text);
  return length < 0 ? bind_type_name(L, side->index) : lua_pushfstring(L, "a list of length %I", (lua_Integer)length);
}

static bool fail_on_shape(Walk *walk, Side *actual, Side *expected) {
  PathText at = path_text(&walk->path);
  return fail("the shapes differ: %s%s is %s, and %s%s is %s", actual->name, at.text, side_text(walk->L, actual),
              expected->name, at.text, side_text(walk->L, expected));
}

static void note_worst(Walk *walk, const Side *actual, bool is_boolean) {
  walk->worst = walk->path;
  walk->worst_is_boolean = is_boolean;
  walk->worst_is_float = actual->data && actual->buffer->type->scalar == SCALAR_FLOAT;
}

static void compare_buffers(Walk *walk, const Side *actual, const Side *expected) {
  const Buffer *buffer = actual->buffer;
  Comparison *comparison = &walk->comparison;
  int64_t before = comparison->compared;
  comparison_add_arrays(comparison, buffer->type, actual->data, expected->buffer->type, expected->data,
                        (size_t)(buffer->size * buffer->type->components));
  if (comparison->misses == 0 || comparison->worst < before) return;
  note_worst(walk, actual, buffer->type == TYPE_BOOL);
  int64_t rest = comparison->worst - before;
  for (int d = buffer_depth(buffer) - 1; d >= 0; rest /= buffer_length(buffer, d--))
    walk->worst.steps[walk->path.depth + d] = rest % buffer_length(buffer, d) + 1;
  walk->worst.depth += buffer_depth(buffer);
}

static bool are_whole_buffers_alike(const Side *a, const Side *b) {
  return a->data && b->data && a->depth == 0 && b->depth == 0 && shape_equal(a->buffer->shape, b->buffer->shape) &&
         a->buffer->type->components == b->buffer->type->components &&
         (a->buffer->type == TYPE_BOOL) == (b->buffer->type == TYPE_BOOL);
}

// `#` does not count named fields: two records would pass unseen.
static void refuse_record(Walk *walk, const Side *side) {
  if (side->data || !lua_istable(walk->L, side->index)) return;
  lua_pushnil(walk->L);
  if (lua_next(walk->L, side->index))
    bind_error(walk->L, "%s%s must be a list that starts at [1]", side->name, path_text(&walk->path).text);
}

// Fails on shape alone.
static bool compare(Walk *walk, Side *actual, Side *expected) {
  lua_State *L = walk->L;
  Number a, e;
  ScalarKind kind = side_scalar(L, actual, &a);
  if (kind != KIND_OTHER) {
    if (side_scalar(L, expected, &e) != kind) return fail_on_shape(walk, actual, expected);
    int64_t position = walk->comparison.compared;
    comparison_add(&walk->comparison, a, e);
    if (walk->comparison.misses > 0 && walk->comparison.worst == position)
      note_worst(walk, actual, kind == KIND_BOOLEAN);
    return true;
  }
  int64_t length = side_length(L, actual);
  if (length < 0 || side_length(L, expected) != length) return fail_on_shape(walk, actual, expected);
  if (walk->path.depth == MAX_DEPTH) bind_error(L, "%s is nested too deeply, or holds itself", actual->name);
  if (are_whole_buffers_alike(actual, expected)) {
    compare_buffers(walk, actual, expected);
    return true;
  }
  if (length == 0) {
    if (actual->data && expected->data && actual->depth == 0 && expected->depth == 0)
      return fail_on_shape(walk, actual, expected);
    refuse_record(walk, actual);
    refuse_record(walk, expected);
  }
  int top = lua_gettop(L), level = walk->path.depth++;
  for (int64_t item = 0; item < length; item++) {
    walk->path.steps[level] = item + 1;
    Side actual_item = side_item(L, *actual, length, item), expected_item = side_item(L, *expected, length, item);
    if (!compare(walk, &actual_item, &expected_item)) return false;
    lua_settop(L, top);
  }
  walk->path.depth--;
  return true;
}

static const char *push_value_text(const Walk *walk, Number number) {
  if (walk->worst_is_boolean) return number.integer ? "true" : "false";
  if (number.is_integer) return lua_pushfstring(walk->L, "%I", (lua_Integer)number.integer);
  // The shortest text that names this number, so that two which differ never look alike.
  char text[32];
  bool is_float = walk->worst_is_float && (float)number.real == number.real;
  for (int digits = is_float ? 6 : 15; digits <= 17; digits++) {
    snprintf(text, sizeof text, "%.*g", digits, number.real);
    if (is_float ? strtof(text, NULL) == number.real : strtod(text, NULL) == number.real) break;
  }
  return number.real == number.real ? lua_pushstring(walk->L, text) : "nan";
}

static double check_tolerance(lua_State *L, const char *name, double fallback) {
  if (!option_push(L, 3, name)) return fallback;
  double value = lua_type(L, -1) == LUA_TNUMBER ? lua_tonumber(L, -1) : -1;
  if (!(value >= 0)) bind_error(L, "%s must be a number from 0 up, got %s", name, luaL_tolstring(L, -1, NULL));
  lua_pop(L, 1);
  return value;
}

// Compares arguments 1 and 2 under the options in 3, and leaves a message if they differ.
static bool arguments_are_close(lua_State *L, const char *actual_name, const char *expected_name) {
  options_check(L, 3, (const char *const[]){"rtol", "atol", NULL});
  Walk walk = {L, {check_tolerance(L, "rtol", 1e-5), check_tolerance(L, "atol", 1e-6)}};
  bind_reserve(L, 2 * MAX_DEPTH + 16);
  if (!compare(&walk, &(Side){actual_name, 1}, &(Side){expected_name, 2})) return false;
  const Comparison *result = &walk.comparison;
  if (result->misses == 0) return true;
  return fail("%" PRId64 " of %" PRId64 " values %s (rtol %g, atol %g); the worst%s%s: %s %s, %s %s", result->misses,
              result->compared, result->misses == 1 ? "differs" : "differ", result->rtol, result->atol,
              walk.worst.depth ? " is at " : "", path_text(&walk.worst).text, actual_name,
              push_value_text(&walk, result->worst_actual), expected_name,
              push_value_text(&walk, result->worst_expected));
}

static int assert_close(lua_State *L) {
  lua_settop(L, 3);
  for (int i = 1; i <= 2; i++) {
    bool comparable = lua_type(L, i) == LUA_TNUMBER || lua_isboolean(L, i) || list_test(L, i);
    luaL_argexpected(L, comparable, i, "number, list or buffer");
  }
  if (!arguments_are_close(L, "actual", "expected")) bind_error(L, "assertClose: %s", error_message());
  return 0;
}

// native.difference(actual, expected, options, actualName, expectedName)
static int native_difference(lua_State *L) {
  if (arguments_are_close(L, luaL_checkstring(L, 4), luaL_checkstring(L, 5))) return 0;
  lua_pushstring(L, error_message());
  return 1;
}

void bind_open_assert_close(lua_State *L) {
  lua_pushcfunction(L, assert_close);
  lua_setfield(L, -2, "assertClose");
  loader_require(L, "gpuhost.native");
  lua_pushcfunction(L, native_difference);
  lua_setfield(L, -2, "difference");
  lua_pop(L, 1);
}
