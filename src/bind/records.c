#include "bind/records.h"

#include "base/memory.h"
#include "bind/openers.h"
#include "values/list.h"
#include "values/loader.h"

static const Class records_class = {"buffer of records"}, record_class = {"record"};

// Calls a function of records.lua on the `count` values on top of the stack.
static void call(lua_State *L, const char *name, int count, int results) {
  loader_require(L, "gpuhost.records");
  lua_getfield(L, -1, name);
  lua_insert(L, -count - 2);
  lua_pop(L, 1);
  lua_call(L, count, results);
}

static bool has_only_names(lua_State *L, int index) {
  if (!lua_istable(L, index) || lua_rawlen(L, index) > 0) return false;
  int top = lua_gettop(L), table = lua_absindex(L, index);
  lua_pushnil(L);
  bool has_name = lua_next(L, table) && lua_type(L, -2) == LUA_TSTRING;
  lua_settop(L, top);
  return has_name;
}

static bool has_fields(lua_State *L, int index) {
  return class_test(L, index, &records_class) || has_only_names(L, index);
}

bool records_test(lua_State *L, int index) { return class_test(L, index, &records_class); }

void records_push_names(lua_State *L, int index) {
  lua_getiuservalue(L, index, 1);
  lua_getfield(L, -1, "names");
  lua_remove(L, -2);
}

int records_from_fields(lua_State *L, int names, int count) {
  lua_pushvalue(L, names);
  lua_insert(L, -count - 1);
  call(L, "ofBuffers", count + 1, 1);
  return 1;
}

void records_to_list(lua_State *L) {
  if (has_fields(L, -1)) call(L, "inOrder", 1, 1);
}

// Pushes the names of the returned record's fields, or nil.
static bool push_names(lua_State *L, int anchor) {
  lua_getiuservalue(L, anchor, 1);
  bool has_names = lua_getfield(L, -1, "fields") != LUA_TNIL;
  lua_remove(L, -2);
  return has_names;
}

bool records_are_returned(lua_State *L, int anchor, int options) {
  int top = lua_gettop(L);
  bind_reserve(L, LUA_MINSTACK);
  bool is_record = push_names(L, anchor);
  for (const char *const *name = (const char *const[]){"out", "type", NULL}; *name; name++, lua_settop(L, top + 1)) {
    lua_pushvalue(L, top + 1);
    if (!option_push(L, options, *name) || !(is_record || has_fields(L, -1))) continue;
    lua_pushstring(L, *name);
    call(L, "checkOption", 3, 0);
  }
  lua_settop(L, top);
  return is_record;
}

int records_from_results(lua_State *L, int anchor, int options, int count) {
  if (option_push(L, options, "out")) return 1;
  push_names(L, anchor);
  lua_insert(L, -count - 1);
  return records_from_fields(L, -count - 1, count);
}

static bool first_is_records(lua_State *L) { return class_test(L, 1, &records_class); }
static bool second_is_records(lua_State *L) { return class_test(L, 2, &records_class); }
static bool second_has_fields(lua_State *L) { return has_only_names(L, 2); }

// Whether the first item of these nested lists is a record.
static bool holds_records(lua_State *L, int index) {
  int top = lua_gettop(L), depth = 0;
  lua_pushvalue(L, index);
  for (; depth < SHAPE_MAX_RANK && lua_istable(L, -1) && lua_rawlen(L, -1) > 0; depth++) lua_rawgeti(L, -1, 1);
  bool holds =
      class_test(L, -1, &records_class) || class_test(L, -1, &record_class) || (depth && has_only_names(L, -1));
  lua_settop(L, top);
  return holds;
}

static bool data_has_records(lua_State *L) { return second_has_fields(L) || holds_records(L, 1); }
static bool value_has_fields(lua_State *L) { return second_has_fields(L) || class_test(L, 2, &record_class); }
static bool either_has_records(lua_State *L) {
  return lua_gettop(L) > 1 && (holds_records(L, 1) || holds_records(L, 2));
}

// The functions of `gpu` that hand records to their namesake in records.lua.
static const struct Detour {
  const char *name;
  bool (*applies)(lua_State *L);
} detours[] = {{"zeros", second_has_fields}, {"full", value_has_fields},  {"buffer", data_has_records},
               {"filter", first_is_records}, {"sort", second_is_records}, {"assertClose", either_has_records}};

static int dispatch(lua_State *L) {
  const struct Detour *detour = lua_touserdata(L, lua_upvalueindex(2));
  if (lua_gettop(L) == 0 || !detour->applies(L)) return lua_tocfunction(L, lua_upvalueindex(1))(L);
  call(L, detour->name, lua_gettop(L), LUA_MULTRET);
  return lua_gettop(L);
}

// native.newRecords(state), native.newRecord(state): an object with this user value.
static int new_object(lua_State *L, const Class *class) {
  class_new(L, class, sizeof(void *), 1);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  return 1;
}

static int new_records(lua_State *L) { return new_object(L, &records_class); }
static int new_record(lua_State *L) { return new_object(L, &record_class); }

// native.checkElement(value, typeName, what)
static int check_element(lua_State *L) {
  _Alignas(double) char element[ELEMENT_MAX_BYTES];
  element_check(L, 1, bind_check_type(L, 2, TYPE_FLOAT), element, luaL_checkstring(L, 3));
  return 0;
}

void bind_open_records(lua_State *L) {
  static const luaL_Reg native[] = {
      {"newRecords", new_records}, {"newRecord", new_record}, {"checkElement", check_element}, {NULL, NULL}};
  class_define(L, &records_class, NULL, NULL);
  class_define(L, &record_class, NULL, NULL);
  for (int i = 0; i < COUNT_OF(detours); i++) {
    lua_getfield(L, -1, detours[i].name);
    lua_pushlightuserdata(L, (void *)&detours[i]);
    lua_pushcclosure(L, dispatch, 2);
    lua_setfield(L, -2, detours[i].name);
  }
  loader_require(L, "gpuhost.native");
  luaL_setfuncs(L, native, 0);
  lua_pop(L, 1);
}
