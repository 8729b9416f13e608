// The methods of gpuhost.mpi, which lua/gpuhost/mpi.lua puts together.
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>

#include "bind/openers.h"
#include "bind/records.h"
#include "bind/reduce.h"
#include "kernel/kernel.h"
#include "platform/launcher.h"
#include "values/buffer.h"
#include "values/loader.h"
#include "world/buffers.h"
#include "world/world.h"

// SUBJECT is the buffer or the field at hand, and GIVEN what the caller passed in its place.
enum { SELF = 1, SUBJECT, DETAIL, GIVEN };

static void check_self(lua_State *L, const char *title) {
  if (!lua_rawequal(L, SELF, lua_upvalueindex(1))) bind_error(L, "call %s with a colon, as a method", title);
}

static void begin(lua_State *L, const char *title) {
  if (world.size > 1) world_begin(title, bind_where(L).text);
  check_self(L, title);
}

static int range(lua_State *L) {
  check_self(L, "world:range");
  Share share = world_share(bind_check_count(L, SUBJECT, "world:range's count"), world.rank);
  lua_pushinteger(L, share.first + 1);
  lua_pushinteger(L, share.end);
  return 2;
}

static int stats(lua_State *L) {
  lua_createtable(L, 0, 3);
  field_set_integer(L, "agreements", world.agreements);
  field_set_integer(L, "messages", world.messages);
  field_set_integer(L, "bytesSent", world.bytes_sent);
  return 1;
}

static int reduce(lua_State *L, const char *title, Mode mode) {
  begin(L, title);
  lua_remove(L, SELF);
  if (!lua_isfunction(L, 2) || lua_isuserdata(L, 1)) {
    bind_error(L, "%s takes a shape and a function, got %s and %s; world:allreduce combines buffers", title,
               bind_type_name(L, 1), bind_type_name(L, 2));
  }
  KernelCall call = {.title = title, .key = {mode, .is_split = world.size > 1}};
  call.share = world_share(bind_check_shape(L, 1).extent[0], world.rank);
  return kernel_reduce(L, &call);
}

static int sum(lua_State *L) { return reduce(L, "world:sum", MODE_SUM); }
static int min(lua_State *L) { return reduce(L, "world:min", MODE_MIN); }
static int max(lua_State *L) { return reduce(L, "world:max", MODE_MAX); }

static Combining check_op(lua_State *L) {
  if (lua_isnil(L, DETAIL)) return COMBINE_SUM;
  if (lua_type(L, DETAIL) != LUA_TSTRING)
    bind_error(L, "world:allreduce's op must be \"sum\", \"min\", \"max\" or a function, got %s",
               bind_type_name(L, DETAIL));
  return bind_check_choice(L, DETAIL, "op", combining_names);
}

static void allreduce_one(lua_State *L, Buffer *buffer) { bind_ensure(L, world_allreduce(buffer, check_op(L))); }

static void broadcast_one(lua_State *L, Buffer *buffer) {
  int64_t root = lua_isnil(L, DETAIL) ? 1 : bind_check_count(L, DETAIL, "world:broadcast's rank");
  if (root < 1 || root > world.size)
    bind_error(L, "world:broadcast's rank must be from 1 to %d, got %lld", world.size, (long long)root);
  bind_ensure(L, world_broadcast(buffer, (int)root - 1));
}

static void exchange_one(lua_State *L, Buffer *buffer) {
  options_check(L, DETAIL, (const char *const[]){"rows", "wrap", NULL});
  int64_t rows = option_count(L, DETAIL, "rows", 1);
  bind_ensure(L, world_exchange(buffer, rows, option_boolean(L, DETAIL, "wrap", false)));
}

// Puts the whole in the place of the part.
static void gather_one(lua_State *L, Buffer *part) {
  bind_expect_bytes(L, (int64_t)buffer_bytes(part) * world.size);
  BufferBox *box = bind_push_box(L);
  box->buffer = world_gather(part);
  bind_ensure(L, box->buffer);
  lua_replace(L, SUBJECT);
}

static void gather_alike(lua_State *L, Buffer *part) {
  bind_ensure(L, world_agree("with a function on a %s buffer of %s", part->type->name, shape_text(part->shape).text));
  gather_one(L, part);
}

typedef void (*BufferCall)(lua_State *L, Buffer *buffer);

static void call_on_subject(lua_State *L, BufferCall call) {
  call(L, bind_check_buffer(L, SUBJECT));
  bind_write_back(L, SUBJECT);
}

// A buffer of records goes field by field.
static int call_on_fields(lua_State *L, BufferCall call) {
  enum { NAMES = GIVEN + 1, FIELDS };
  records_push_names(L, GIVEN);
  int count = (int)lua_rawlen(L, NAMES);
  bind_reserve(L, 2 * count + LUA_MINSTACK);
  for (int i = 1; i <= count; i++) {
    lua_pushstring(L, i > 1 ? ", " : "");
    lua_rawgeti(L, NAMES, i);
  }
  lua_concat(L, 2 * count);
  bind_ensure(L, world_agree("on records of %s", lua_tostring(L, -1)));
  lua_copy(L, GIVEN, FIELDS);
  records_to_list(L);
  for (int i = 1; i <= count; i++) {
    lua_rawgeti(L, FIELDS, i);
    lua_replace(L, SUBJECT);
    call_on_subject(L, call);
    lua_settop(L, FIELDS + i - 1);
    lua_pushvalue(L, SUBJECT);
  }
  if (call == gather_one || call == gather_alike) return records_from_fields(L, NAMES, count);
  lua_settop(L, GIVEN);
  return 1;
}

static int on_buffer(lua_State *L, const char *title, BufferCall call) {
  begin(L, title);
  lua_settop(L, DETAIL);
  lua_pushvalue(L, SUBJECT);
  if (records_test(L, SUBJECT)) return call_on_fields(L, call);
  call_on_subject(L, call);
  lua_pushvalue(L, SUBJECT);
  return 1;
}

static int allreduce(lua_State *L) {
  if (!lua_isfunction(L, DETAIL)) return on_buffer(L, "world:allreduce", allreduce_one);
  on_buffer(L, "world:allreduce", gather_alike);
  loader_require(L, "gpuhost.fold_parts");
  lua_insert(L, -2);
  lua_pushvalue(L, DETAIL);
  lua_pushvalue(L, GIVEN);
  lua_call(L, 3, 0);
  lua_settop(L, GIVEN);
  return 1;
}

static int broadcast(lua_State *L) { return on_buffer(L, "world:broadcast", broadcast_one); }
static int exchange(lua_State *L) { return on_buffer(L, "world:exchange", exchange_one); }
static int gather(lua_State *L) { return on_buffer(L, "world:gather", gather_one); }

// native.newWorld([path]): joins the other processes through the transport in this file, or with none stays alone.
static int native_new_world(lua_State *L) {
  static const luaL_Reg methods[] = {{"range", range},
                                     {"sum", sum},
                                     {"min", min},
                                     {"max", max},
                                     {"gather", gather},
                                     {"allreduce", allreduce},
                                     {"broadcast", broadcast},
                                     {"exchange", exchange},
                                     {"stats", stats},
                                     {NULL, NULL}};
  if (!lua_isnoneornil(L, 1)) bind_ensure(L, world_join(luaL_checkstring(L, 1), bind_where(L).text));
  lua_newtable(L);
  field_set_integer(L, "rank", world.rank + 1);
  field_set_integer(L, "size", world.size);
  // Its metatable is laid out as a class's is, which is where help() looks.
  lua_newtable(L);
  field_set_string(L, "__name", "world");
  lua_newtable(L);
  lua_pushvalue(L, -3);
  luaL_setfuncs(L, methods, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "methods");
  lua_setfield(L, -2, "__index");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, methods);
  lua_setmetatable(L, -2);
  return 1;
}

static int native_is_launched(lua_State *L) {
  lua_pushboolean(L, launcher_size() != 1);
  return 1;
}

// native.ownPath(): of the program or the module that this code is in.
static int native_own_path(lua_State *L) {
  struct link_map *map = NULL;
  dladdr1(&world, &(Dl_info){0}, (void **)&map, RTLD_DL_LINKMAP);
  char path[PATH_MAX];
  lua_pushstring(L, realpath(map && *map->l_name ? map->l_name : "/proc/self/exe", path));
  return 1;
}

void bind_open_world(lua_State *L) {
  static const luaL_Reg native[] = {
      {"newWorld", native_new_world}, {"isLaunched", native_is_launched}, {"ownPath", native_own_path}, {NULL, NULL}};
  loader_require(L, "gpuhost.native");
  luaL_setfuncs(L, native, 0);
  lua_pop(L, 1);
}
