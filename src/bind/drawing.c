#include "bind/drawing.h"

#include <inttypes.h>
#include <string.h>

#include "bind/records.h"
#include "values/buffer.h"
#include "values/list.h"

Buffer *drawing_data(lua_State *L, int index, const char *what) {
  Buffer *buffer = bind_test_buffer(L, index);
  if (buffer) return buffer;
  if (records_test(L, index))
    bind_error(L, "%s is a buffer of records: pass one of its fields, as in particles.fields.place", what);
  if (!list_test(L, index)) bind_error(L, "%s must be a buffer or a list, got %s", what, bind_type_name(L, index));
  return bind_push_buffer_from(L, index, NULL, what);
}

bool drawing_is_list_of_lists(lua_State *L, int index) {
  if (!lua_istable(L, index)) return false;
  lua_geti(L, index, 1);
  bool nested = list_test(L, lua_gettop(L));
  lua_pop(L, 1);
  return nested;
}

void drawing_camera(lua_State *L, int options, float camera[16]) {
  memcpy(camera, (float[16]){[0] = 1, [5] = 1, [10] = 1, [15] = 1}, sizeof(float[16]));
  if (option_push(L, options, "camera")) scalars_check(L, lua_gettop(L), TYPE_FLOAT, 16, camera, "camera");
}

Buffer *drawing_color(lua_State *L, int options, float color[4]) {
  memcpy(color, (float[]){1, 1, 1, 1}, sizeof(float[4]));
  if (!option_push(L, options, "color")) return NULL;
  int index = lua_gettop(L);
  const Buffer *buffer = bind_test_buffer(L, index);
  // A palette's row of numbers is one colour, as a list of them is.
  bool is_one_row = buffer && class_test(L, index, &buffer_row_class) && buffer->shape.rank == 1 &&
                    buffer->type->components == 1 && buffer->size <= 4;
  if ((buffer && !is_one_row) || drawing_is_list_of_lists(L, index)) return drawing_data(L, index, "color");
  if (!list_test(L, index))
    bind_error(L, "color must be {r, g, b} or {r, g, b, a}, from 0 to 1; got %s", bind_type_name(L, index));
  scalars_check(L, index, TYPE_FLOAT, luaL_len(L, index) == 3 ? 3 : 4, color, "color");
  return NULL;
}

Paint drawing_paint(lua_State *L, int options, PaintBlend fallback) {
  static const char *const names[] = {[PAINT_DEPTH] = "depth", [PAINT_ADD] = "add", [PAINT_ALPHA] = "alpha", NULL};
  Paint paint = {fallback, option_boolean(L, options, "depth", true)};
  if (option_push(L, options, "blend")) paint.blend = bind_check_choice(L, lua_gettop(L), "blend", names);
  return paint;
}

Count drawing_count(lua_State *L, int index, const char *what, int64_t most, const char *items, Where *where) {
  if (lua_isnoneornil(L, index)) return (Count){most};
  Buffer *cell = bind_test_buffer(L, index);
  if (cell) {
    if (cell->type != TYPE_INT || cell->size != 1) {
      bind_error(L, "%s must be a number or a buffer of one int, got %s %s%s", what, cell->type->name,
                 shape_text(cell->shape).text,
                 cell->size == 1 ? ": make it with gpu.zeros(1, \"int\"), which a sum takes as `out`" : "");
    }
    *where = bind_where(L);
    return (Count){most, cell, where->text};
  }
  if (lua_type(L, index) != LUA_TNUMBER)
    bind_error(L, "%s must be a number or a buffer of one int, got %s", what, bind_type_name(L, index));
  int64_t number = bind_check_count(L, index, what);
  if (number > most) bind_error(L, "%s is %" PRId64 ", and there are only %" PRId64 " %s", what, number, most, items);
  return (Count){number};
}

Count drawing_count_option(lua_State *L, int options, int64_t most, const char *items, Where *where) {
  return option_push(L, options, "count") ? drawing_count(L, lua_gettop(L), "count", most, items, where)
                                          : (Count){most};
}
