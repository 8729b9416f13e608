// gpu.kernel and its dispatch.
#include <string.h>

#include "base/suggest.h"
#include "bind/gpufor_program.h"
#include "bind/openers.h"
#include "device/dispatch.h"
#include "gpufor/whole.h"
#include "gpufor/words.h"
#include "values/buffer.h"
#include "values/list.h"

enum { KERNEL_TEXT = 1, KERNEL_ARRAY_LENGTHS }; // user values

typedef struct {
  const Class *class;
  Program *program;
} KernelBox;

static const Class kernel_class = {"kernel"};

enum { SELF = 1, GROUPS, VALUES };

static int new_kernel(lua_State *L) {
  Passage passage = bind_check_passage(L, 1, "the shader");
  passage.role = "shader";
  const char *label = lua_pushfstring(L, "%s:%d", passage.file, passage.line);
  KernelBox *box = class_new(L, &kernel_class, sizeof *box, KERNEL_ARRAY_LENGTHS);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, KERNEL_TEXT);
  lua_newtable(L);
  lua_setiuservalue(L, -2, KERNEL_ARRAY_LENGTHS);
  box->program = whole_shader_create(&passage, label);
  bind_ensure(L, box->program);
  return 1;
}

// The driver forgets a uniform that nothing uses, so a name is unknown only if the text lacks it too.
static void check_names(lua_State *L, const Program *program) {
  lua_getiuservalue(L, SELF, KERNEL_TEXT);
  for (lua_pushnil(L); lua_next(L, VALUES); lua_pop(L, 1)) {
    const char *name = bind_check_string(L, -2, "each key of the values");
    if (word_occurs(name, lua_tostring(L, -3))) continue;
    Suggestion suggestion = {.wanted = name};
    for (int i = 0; i < program_slot_count(program); i++) {
      const Slot *slot = program_slot(program, i);
      suggestion_offer(&suggestion, slot->label ? slot->label : slot->name);
    }
    if (!suggestion.nearest || strcmp(suggestion.nearest, name) != 0)
      bind_error(L, "the shader has no buffer or uniform '%s'%s", name, suggestion_hint(&suggestion));
  }
  lua_pop(L, 1);
}

// The scalars in the value on top of the stack, judged by its first items.
static double count_scalars(lua_State *L) {
  enum { DEEPEST = 4 };
  int top = lua_gettop(L);
  double count = 1;
  for (int depth = 0; depth < DEEPEST && count > 0 && list_test(L, -1); depth++) {
    count *= (double)luaL_len(L, -1);
    if (count > 0) lua_geti(L, -1, 1);
  }
  lua_settop(L, top);
  return count;
}

// A driver reports only the part of a uniform array that is used. Whether more was declared, its compiler can tell.
static bool is_declared_for(lua_State *L, const char *name, int length) {
  int top = lua_gettop(L);
  lua_getiuservalue(L, SELF, KERNEL_ARRAY_LENGTHS);
  lua_getfield(L, -1, name);
  bool fits = length <= lua_tointeger(L, -1);
  if (!fits) {
    lua_getiuservalue(L, SELF, KERNEL_TEXT);
    const char *text = lua_pushfstring(L, "%s\nconst int gh_fits[%s.length() >= %d ? 1 : 2] = int[1](0);",
                                       lua_tostring(L, -1), name, length);
    Program *probe = whole_shader_create(&(Passage){text, "shader", name}, name);
    fits = probe != NULL;
    program_release(probe);
    lua_pushinteger(L, fits ? length : 0);
    lua_setfield(L, top + 1, name);
  }
  lua_settop(L, top);
  return fits;
}

// Pushes the slot's value: a buffer, or a uniform's bytes.
static void push_value(lua_State *L, const Slot *slot) {
  const char *name = slot->label ? slot->label : slot->name;
  if (!option_push(L, VALUES, name) && !option_push(L, VALUES, slot->name))
    bind_error(L, "the shader needs a value for '%s'", name);
  if (slot->kind != SLOT_UNIFORM) {
    const Buffer *buffer = bind_test_buffer(L, -1);
    if (!buffer) bind_error(L, "'%s' must be a buffer, got %s", name, bind_type_name(L, -1));
    bind_ensure(L, whole_shader_check_buffer(slot, buffer));
    return;
  }
  const UniformType *type = uniform_type_named(slot->glsl_type);
  int count = slot->count ? slot->count : 1;
  double given = slot->count ? count_scalars(L) / type->components : 1;
  if (given > count && given < 1 << 20 && is_declared_for(L, slot->name, (int)given)) count = (int)given;
  void *packed = lua_newuserdatauv(L, uniform_bytes(type) * (size_t)count, 0);
  scalars_check(L, -2, type->scalar, type->components * count, packed, name);
  lua_remove(L, -2);
}

static int count_keys(lua_State *L, int table) {
  int count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) count++;
  return count;
}

static int dispatch(lua_State *L) {
  Program *program = ((KernelBox *)class_check(L, SELF, &kernel_class))->program;
  if (!program) bind_error(L, "the kernel was released");
  Shape shape = bind_check_shape(L, GROUPS);
  if (shape.rank > 3) bind_error(L, "a grid of groups has up to three dimensions, got %s", shape_text(shape).text);
  lua_settop(L, VALUES);
  if (lua_isnil(L, VALUES)) {
    lua_newtable(L);
    lua_replace(L, VALUES);
  }
  luaL_checktype(L, VALUES, LUA_TTABLE);
  int count = program_slot_count(program);
  bind_reserve(L, count + 12);
  bool all_named = count_keys(L, VALUES) == count;
  for (int i = 0; all_named && i < count; i++, lua_settop(L, VALUES)) {
    const Slot *slot = program_slot(program, i);
    all_named = option_push(L, VALUES, slot->name) || (slot->label && option_push(L, VALUES, slot->label));
  }
  if (!all_named) check_names(L, program);
  // Reading the values may run Lua, which may dispatch this kernel too; so nothing is set until all are read.
  for (int i = 0; i < count; i++) push_value(L, program_slot(program, i));
  for (int i = 0; i < count; i++) {
    int value = VALUES + 1 + i;
    program_slot(program, i)->kind == SLOT_UNIFORM ? program_set(program, i, lua_touserdata(L, value))
                                                   : program_bind(program, i, bind_check_buffer(L, value));
  }
  int64_t groups[3] = {1, 1, 1};
  memcpy(groups, shape.extent, (size_t)shape.rank * sizeof *groups);
  bind_ensure(L, program_run_grid(program, groups));
  for (int i = 0; i < count; i++) bind_write_back(L, VALUES + 1 + i);
  return 0;
}

static int collect(lua_State *L) {
  KernelBox *box = class_check(L, SELF, &kernel_class);
  program_release(box->program);
  box->program = NULL;
  return 0;
}

void bind_open_whole_shader(lua_State *L) {
  class_define(L, &kernel_class, (const luaL_Reg[]){{"__gc", collect}, {NULL, NULL}},
               (const luaL_Reg[]){{"dispatch", dispatch}, {NULL, NULL}});
  lua_pushcfunction(L, new_kernel);
  lua_setfield(L, -2, "kernel");
}
