#include "values/list.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "values/matrix.h"
#include "values/table_items.h"
#include "values/vector.h"

enum {
  MAX_DEPTH = SHAPE_MAX_RANK + 1,
  SHORT_LIST = 64, // up to this length every key of the outer list is looked at
};

// Nested lists on their way into memory.
typedef struct {
  lua_State *L;
  const char *what;
  const ElementType *type;
  void *data;
  size_t stored;
  int depth;
  bool has_nonzero; // of floats: some number may have been other than 0
  int64_t lengths[MAX_DEPTH], path[MAX_DEPTH];
} Packing;

typedef struct {
  char text[256];
} Position;

static Position position(const Packing *packing, int level) {
  Position result;
  size_t used = (size_t)snprintf(result.text, sizeof result.text, "%.100s", packing->what);
  for (int d = 0; d < level; d++) {
    used += (size_t)snprintf(result.text + used, sizeof result.text - used, "[%" PRId64 "]", packing->path[d]);
  }
  return result;
}

bool list_test(lua_State *L, int index) {
  if (lua_istable(L, index)) return true;
  if (lua_type(L, index) != LUA_TUSERDATA || luaL_getmetafield(L, index, "__len") == LUA_TNIL) return false;
  lua_pop(L, 1);
  return true;
}

static void measure(Packing *packing, int index) {
  lua_State *L = packing->L;
  int top = lua_gettop(L);
  bind_reserve(L, 2 * MAX_DEPTH + 8);
  lua_pushvalue(L, index);
  while (list_test(L, -1)) {
    if (packing->depth == MAX_DEPTH) {
      bind_error(L, "%s is nested too deeply, or holds itself: a buffer has at most %d dimensions", packing->what,
                 SHAPE_MAX_RANK);
    }
    lua_Integer length = luaL_len(L, -1);
    packing->lengths[packing->depth++] = MAX(length, 0);
    if (length <= 0) break;
    lua_geti(L, -1, 1);
  }
  lua_settop(L, top);
}

Shape list_shape(lua_State *L, int index, const ElementType *type, const char *what) {
  Packing packing = {.L = L, .what = what};
  measure(&packing, index);
  if (packing.depth == 0) bind_error(L, "%s must be a list, got %s", what, bind_type_name(L, index));
  int rank = packing.depth, components = type->components;
  int64_t innermost = packing.lengths[rank - 1];
  if (components > 1 && innermost > 0) {
    if (rank == 1 && innermost % components != 0) {
      bind_error(L, "%s has %" PRId64 " numbers, and %s needs a multiple of %d", what, innermost, type->name,
                 components);
    }
    if (rank > 1 && innermost != components) {
      bind_error(L, "the innermost lists of %s have %" PRId64 " numbers, and %s needs %d", what, innermost, type->name,
                 components);
    }
    if (rank == 1) return shape_flat(innermost / components);
    rank--;
  }
  if (rank > SHAPE_MAX_RANK)
    bind_error(L, "%s is nested %d deep: a buffer has at most %d dimensions", what, rank, SHAPE_MAX_RANK);
  Shape shape = {.rank = rank};
  memcpy(shape.extent, packing.lengths, (size_t)rank * sizeof(int64_t));
  return shape;
}

// Stores the value on top of the stack, whose position is the first `level` steps of the path.
static void store_scalar(Packing *packing, int level) {
  lua_State *L = packing->L;
  const ElementType *type = packing->type;
  Number number = {.is_integer = true};
  if (lua_type(L, -1) == LUA_TNUMBER) {
    number = number_at(L, -1);
  } else if (type == TYPE_BOOL && lua_isboolean(L, -1)) {
    number.integer = lua_toboolean(L, -1);
  } else if (lua_isnil(L, -1) && level > 0) {
    bind_error(L, "%s is nil: the list has a hole", position(packing, level).text);
  } else {
    bind_error(L, "%s must be %s, got %s", position(packing, level).text,
               type == TYPE_BOOL ? "true or false" : "a number", bind_type_name(L, -1));
  }
  packing->has_nonzero = true;
  if (element_put(type, packing->data, packing->stored++, number)) return;
  bind_error(L, "%s is %s, which does not fit %s (whole numbers from %" PRId64 " to %" PRId64 ")",
             position(packing, level).text, luaL_tolstring(L, -1, NULL), type->name, type->lowest, type->highest);
}

// `#` may stop at a hole, and skips index 0. Such items would be dropped in silence.
static void refuse_stray_keys(Packing *packing, int list, int level) {
  lua_State *L = packing->L;
  int64_t length = packing->lengths[level];
  if (length == 0 || (level == 0 && length <= SHORT_LIST)) {
    lua_pushnil(L);
  } else {
    lua_pushinteger(L, length);
  }
  for (; lua_next(L, list); lua_pop(L, 1)) {
    lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 1;
    if (length == 0 && !lua_isinteger(L, -2))
      bind_error(L, "%s must be a list, but it has only named fields", position(packing, level).text);
    if (key < 1) bind_error(L, "%s has an item at [%lld]: a list starts at 1", position(packing, level).text, key);
    if (key <= length) continue;
    packing->path[level] = length + 1;
    bind_error(L, "%s is nil: the list has a hole, as [%lld] is set", position(packing, level + 1).text, key);
  }
}

static Number item_number(TableItem item) {
  return item.tag == ITEM_INTEGER ? (Number){.is_integer = true, .integer = item.integer} : (Number){.real = item.real};
}

// Stores the leading items that need no second look, and returns how many they are.
static int64_t store_numbers(Packing *packing, int list, int64_t length) {
  const ElementType *type = packing->type;
  int64_t count, i = 0;
  const TableItem *items = table_items(packing->L, list, &count);
  count = MIN(count, length);
  if (type->scalar == SCALAR_FLOAT) {
    float *floats = (float *)packing->data + packing->stored;
    int64_t bits = 0;
    for (; i < count && item_is_number(items[i]); i++) {
      floats[i] = (float)(items[i].tag == ITEM_FLOAT ? items[i].real : (double)items[i].integer);
      bits |= items[i].integer;
    }
    packing->has_nonzero |= bits != 0;
  } else if (type == TYPE_BOOL) {
    for (; i < count && (items[i].tag == ITEM_TRUE || items[i].tag == ITEM_FALSE); i++) {
      ((uint8_t *)packing->data)[packing->stored + i] = items[i].tag == ITEM_TRUE;
    }
  } else {
    while (i < count && item_is_number(items[i]) &&
           element_put(type, packing->data, packing->stored + i, item_number(items[i])))
      i++;
  }
  packing->stored += (size_t)i;
  return i;
}

// Stores the list on top of the stack, and pops it.
static void store_level(Packing *packing, int level) {
  lua_State *L = packing->L;
  int list = lua_gettop(L);
  if (!list_test(L, list)) {
    bind_error(L, "%s must be a list like the others, got %s", position(packing, level).text, bind_type_name(L, list));
  }
  bool is_plain = !lua_getmetatable(L, list);
  lua_settop(L, list);
  int64_t length = is_plain ? (int64_t)lua_rawlen(L, list) : luaL_len(L, list);
  if (length != packing->lengths[level]) {
    bind_error(L, "%s has %" PRId64 " items where the first has %" PRId64 ": the list is ragged",
               position(packing, level).text, length, packing->lengths[level]);
  }
  bool is_innermost = level == packing->depth - 1;
  int64_t *at = &packing->path[level];
  for (*at = 1 + (is_innermost && is_plain ? store_numbers(packing, list, length) : 0); *at <= length; ++*at) {
    lua_geti(L, list, *at);
    is_innermost ? store_scalar(packing, level + 1) : store_level(packing, level + 1);
    lua_settop(L, list);
  }
  if (is_plain) refuse_stray_keys(packing, list, level);
  lua_settop(L, list - 1);
}

// Packs exactly `count` scalars.
static void store_all(Packing *packing, int index, int64_t count) {
  measure(packing, index);
  int64_t found = 1;
  for (int d = 0; d < packing->depth; d++) found = shape_size(shape_grid(found, packing->lengths[d]));
  if (packing->depth == 0 && count != 1) {
    bind_error(packing->L, "%s must be a list of %" PRId64 " numbers, got %s", packing->what, count,
               bind_type_name(packing->L, index));
  }
  if (found != count)
    bind_error(packing->L, "%s has %" PRId64 " numbers, and needs %" PRId64, packing->what, found, count);
  lua_pushvalue(packing->L, index);
  if (packing->depth > 0) {
    store_level(packing, 0);
    return;
  }
  store_scalar(packing, 0);
  lua_pop(packing->L, 1);
}

// What rounding to float would do to the finite numbers seen so far.
typedef struct {
  bool changes_large, loses_nonzero, keeps_nonzero;
  bool outgrows_doubles, has_floats;
} Rounding;

static void round_number(Rounding *rounding, Number number) {
  double real = number.is_integer ? (double)number.integer : number.real, size = fabs(real);
  rounding->has_floats |= !number.is_integer;
  if (size == 0 || !isfinite(size)) return;
  // Devices may flush what is below the least normal float.
  *(size < FLT_MIN ? &rounding->loses_nonzero : &rounding->keeps_nonzero) = true;
  if (size <= 0x1p24) return;
  long double exact = number.is_integer ? (long double)number.integer : real;
  rounding->changes_large |= size > FLT_MAX || (float)real != exact;
  rounding->outgrows_doubles |= real != exact;
}

// Looks at the value on top of the stack, and pops it.
static void round_value(lua_State *L, Rounding *rounding, int depth) {
  int value = lua_gettop(L);
  if (lua_type(L, value) == LUA_TNUMBER) {
    round_number(rounding, number_at(L, value));
  } else if (depth < MAX_DEPTH && list_test(L, value)) {
    int64_t length = luaL_len(L, value), count = 0, i = 0;
    const TableItem *items = lua_istable(L, value) ? table_items(L, value, &count) : NULL;
    for (; i < MIN(count, length) && item_is_number(items[i]); i++) round_number(rounding, item_number(items[i]));
    for (; i < length && !(rounding->changes_large && rounding->has_floats) && lua_geti(L, value, i + 1) != LUA_TNIL;
         i++) {
      round_value(L, rounding, depth + 1);
    }
  }
  lua_settop(L, value - 1);
}

const ElementType *list_number_type(lua_State *L, int index) {
  Rounding rounding = {0};
  bind_reserve(L, 2 * MAX_DEPTH + 8);
  lua_pushvalue(L, index);
  round_value(L, &rounding, 0);
  if (rounding.outgrows_doubles && !rounding.has_floats) return TYPE_LONG;
  return rounding.changes_large || (rounding.loses_nonzero && !rounding.keeps_nonzero) ? TYPE_DOUBLE : TYPE_FLOAT;
}

bool list_needs_doubles(lua_State *L, int index) { return list_number_type(L, index) != TYPE_FLOAT; }

void list_store(lua_State *L, int index, const ElementType *type, Shape shape, void *data, const char *what) {
  store_all(&(Packing){.L = L, .what = what, .type = type, .data = data}, index, shape_size(shape) * type->components);
}

// Whether some float is larger than `bound`, or NaN. It has blocks of a fixed length, so that it is vectorised.
static bool any_exceeds(const float *floats, size_t count, float bound) {
  enum { BLOCK = 256 };
  int exceeds = 0;
  size_t i = 0;
  for (; !exceeds && i + BLOCK <= count; i += BLOCK) {
    for (int k = 0; k < BLOCK; k++) exceeds |= !(fabsf(floats[i + k]) <= bound);
  }
  for (; !exceeds && i < count; i++) exceeds = !(fabsf(floats[i]) <= bound);
  return exceeds;
}

bool list_store_floats(lua_State *L, int index, Shape shape, float *floats, const char *what) {
  Packing packing = {.L = L, .what = what, .type = TYPE_FLOAT, .data = floats};
  store_all(&packing, index, shape_size(shape));
  // The floats nearly always show that the list needs no second look.
  bool is_ordinary = !packing.has_nonzero || (!any_exceeds(floats, packing.stored, 0x1p24f - 1) &&
                                              any_exceeds(floats, packing.stored, FLT_MIN));
  return is_ordinary || !list_needs_doubles(L, index);
}

void element_check(lua_State *L, int index, const ElementType *type, void *element, const char *what) {
  if (type->components == 1 && lua_type(L, index) == LUA_TNUMBER && element_put(type, element, 0, number_at(L, index)))
    return;
  Packing packing = {.L = L, .what = what, .type = type, .data = element};
  if (type->components > 1 && (lua_type(L, index) != LUA_TNUMBER || (type->order && lua_tonumber(L, index) != 0))) {
    store_all(&packing, index, type->components);
    return;
  }
  lua_pushvalue(L, index);
  for (int i = 0; i < type->components; i++) store_scalar(&packing, 0);
  lua_pop(L, 1);
}

void scalars_check(lua_State *L, int index, const ElementType *scalar, int count, void *data, const char *what) {
  store_all(&(Packing){.L = L, .what = what, .type = scalar, .data = data}, index, count);
  for (int i = count - 1; scalar->bytes == 1 && i >= 0; i--) ((int32_t *)data)[i] = ((const uint8_t *)data)[i];
}

static void push_scalar(lua_State *L, const ElementType *type, const void *data, size_t index) {
  Number number = element_get(type, data, index);
  if (type == TYPE_BOOL) {
    lua_pushboolean(L, number.integer != 0);
  } else if (number.is_integer) {
    lua_pushinteger(L, number.integer);
  } else {
    lua_pushnumber(L, number.real);
  }
}

void element_push(lua_State *L, const ElementType *type, const void *data, size_t index) {
  if (type->components == 1) {
    push_scalar(L, type, data, index);
    return;
  }
  double components[ELEMENT_MAX_COMPONENTS];
  for (int i = 0; i < type->components; i++) components[i] = element_get(type, data, index * type->components + i).real;
  memcpy(type->order ? matrix_push(L, type->order)->entries : vector_push(L, type->components)->components, components,
         (size_t)type->components * sizeof *components);
}

typedef const void *BufferReader(Buffer *buffer);

// Pushes a list of `count` scalars from scalar `first` on.
static void push_run(lua_State *L, Buffer *buffer, BufferReader *read, int64_t first, int64_t count) {
  if (count > INT32_MAX) bind_error(L, "a Lua list cannot hold %" PRId64 " numbers; use bytes()", count);
  lua_createtable(L, (int)count, 0);
  int list = lua_gettop(L);
  const void *data = read(buffer);
  bind_ensure(L, data);
  TableItem *items = table_items(L, list, &count);
  for (int64_t i = 0; buffer->type->scalar == SCALAR_FLOAT && i < count; i++) {
    items[i].real = ((const float *)data)[first + i];
    items[i].tag = ITEM_FLOAT;
  }
  for (int64_t i = 0; buffer->type->scalar != SCALAR_FLOAT && i < count; i++) {
    Number number = element_get(buffer->type, data, (size_t)(first + i));
    items[i] = buffer->type == TYPE_BOOL ? (TableItem){.tag = number.integer ? ITEM_TRUE : ITEM_FALSE}
               : number.is_integer       ? (TableItem){.integer = number.integer, .tag = ITEM_INTEGER}
                                         : (TableItem){.real = number.real, .tag = ITEM_FLOAT};
  }
}

void list_push_flat(lua_State *L, Buffer *buffer) {
  push_run(L, buffer, buffer_read, 0, buffer->size * buffer->type->components);
}

// `item` counts the lists of this level, over the whole buffer.
static void push_level(lua_State *L, Buffer *buffer, BufferReader *read, int level, int64_t item) {
  int depth = buffer->shape.rank + (buffer->type->components > 1);
  int64_t length = level < buffer->shape.rank ? buffer->shape.extent[level] : buffer->type->components;
  if (level == depth - 1) {
    push_run(L, buffer, read, item * length, length);
    return;
  }
  lua_createtable(L, (int)length, 0);
  for (int64_t i = 0; i < length; i++) {
    push_level(L, buffer, read, level + 1, item * length + i);
    lua_rawseti(L, -2, i + 1);
  }
}

static void push_nested(lua_State *L, Buffer *buffer, BufferReader *read) {
  // Even an empty buffer can have a shape of more lists than memory holds.
  enum { MOST_LISTS = 1 << 27 };
  for (Shape lists = {.rank = 1}; lists.rank < buffer->shape.rank + (buffer->type->components > 1); lists.rank++) {
    lists.extent[lists.rank - 1] = buffer->shape.extent[lists.rank - 1];
    if (shape_size(lists) <= MOST_LISTS) continue;
    bind_error(L, "a buffer of %s would read as more than %d lists; use flat() or bytes()",
               shape_text(buffer->shape).text, MOST_LISTS);
  }
  bind_ensure(L, read(buffer));
  push_level(L, buffer, read, 0, 0);
}

void list_push_nested(lua_State *L, Buffer *buffer) { push_nested(L, buffer, buffer_read); }

void list_push_faulty(lua_State *L, Buffer *buffer) { push_nested(L, buffer, buffer_read_faulty); }
