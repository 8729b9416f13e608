#include "bind/gpufor_program.h"

#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "values/loader.h"

#define COMMON_FIELDS                                                                                                  \
  "type", "name", "config", "outputs", "viewSource", "depthTest", "blend", "blendEquation", "blendSrcMode",            \
      "blendDstMode", "drawMode"

// The positional fields, in the order of `config`.
static const char *const kernel_config[] = {"index", "outputs", "head", "source", NULL};
static const char *const graphic_config[] = {"outputs", "vertexHead", "vertex", "fragmentHead", "fragment", NULL};

Passage bind_check_passage(lua_State *L, int index, const char *role) {
  index = lua_absindex(L, index);
  Passage passage = {bind_check_string(L, index, role), role, "?"};
  lua_Debug frame;
  if (!bind_user_frame(L, &frame)) return passage;
  bind_reserve(L, 8);
  passage.file = lua_pushstring(L, frame.short_src);
  passage.line = frame.currentline;
  if (!*passage.text) return passage;
  loader_require(L, "gpuhost.find_literal");
  lua_pushvalue(L, index);
  lua_pushstring(L, frame.source);
  lua_pushinteger(L, frame.currentline);
  lua_call(L, 3, 1);
  passage.is_located = lua_isinteger(L, -1);
  if (passage.is_located) passage.line = (int)lua_tointeger(L, -1);
  return passage;
}

// Pushes a table of the positional fields, each from its name or from `config`; `false` is left out.
static int push_fields(lua_State *L, int program, const char *const *names) {
  int count = 0;
  while (names[count]) count++;
  lua_newtable(L);
  int fields = lua_gettop(L), skipped = 0;
  bool has_config = option_push(L, program, "config");
  if (has_config) {
    int length = lua_istable(L, -1) ? (int)lua_rawlen(L, -1) : 0;
    skipped = names == graphic_config && length == count - 1;
    if (length + skipped != count) {
      bind_error(L, "config must be %s, with false for what is absent",
                 names == kernel_config ? "{index, outputs, head, source}"
                                        : "{[outputs,] vertexHead, vertex, fragmentHead, fragment}");
    }
  }
  for (int i = 0; i < count; i++) {
    bool is_named = option_push(L, program, names[i]);
    if (is_named && has_config && i >= skipped) bind_error(L, "%s is given both by name and in config", names[i]);
    if (!is_named && has_config && i >= skipped) lua_rawgeti(L, fields + 1, i + 1 - skipped);
    if (lua_gettop(L) > fields + has_config && lua_toboolean(L, -1)) lua_setfield(L, fields, names[i]);
    lua_settop(L, fields + has_config);
  }
  return fields;
}

static Passage read_passage(lua_State *L, int fields, const char *role, bool is_required) {
  if (!option_push(L, fields, role)) {
    if (is_required) bind_error(L, "the program needs its %s text", role);
    lua_pushliteral(L, "");
  }
  return bind_check_passage(L, -1, role);
}

static void read_outputs(lua_State *L, int fields, const Chain *chain, Listing *listing) {
  if (!option_push(L, fields, "outputs")) return;
  int list = lua_gettop(L);
  lua_Unsigned count = lua_istable(L, list) ? lua_rawlen(L, list) : 1;
  if (count > MAX_OUTPUTS) bind_error(L, "a program has at most %d outputs", MAX_OUTPUTS);
  for (int k = 0; k < (int)count; k++, lua_pop(L, 1)) {
    lua_istable(L, list) ? (void)lua_rawgeti(L, list, k + 1) : lua_pushvalue(L, list);
    if (count == 1 && !lua_toboolean(L, -1)) return;
    listing->outputs[listing->output_count++] =
        chain_find_argument(chain, bind_check_string(L, -1, "each output"), "output");
    bind_ensure(L, listing->outputs[k] >= 0);
  }
}

static int read_choice(lua_State *L, int program, const char *field, const char *const *names, int fallback) {
  if (!option_push(L, program, field)) return fallback;
  const char *name = bind_check_string(L, -1, field);
  for (int i = 0; names[i]; i++) {
    if (strcasecmp(names[i], name) == 0) return i;
  }
  return bind_check_choice(L, -1, field, names);
}

static DrawMode read_draw_mode(lua_State *L, int program) {
  if (lua_getfield(L, program, "drawMode") != LUA_TNUMBER)
    return read_choice(L, program, "drawMode", draw_mode_names, DRAW_TRIANGLES);
  int64_t mode = bind_check_count(L, -1, "drawMode");
  if (mode > DRAW_TRIANGLE_FAN)
    bind_error(L, "drawMode is %lld: it goes from 0 (POINTS) to 6 (TRIANGLE_FAN)", (long long)mode);
  return (DrawMode)mode;
}

static void read_state(lua_State *L, int program, StepDesc *desc) {
  Listing *listing = &desc->listing;
  listing->blend.enabled = option_boolean(L, program, "blend", listing->is_graphic);
  listing->blend.equation = read_choice(L, program, "blendEquation", blend_equation_names, BLEND_ADD);
  listing->blend.source = read_choice(L, program, "blendSrcMode", blend_factor_names, FACTOR_SRC_ALPHA);
  listing->blend.destination = read_choice(L, program, "blendDstMode", blend_factor_names, FACTOR_ONE_MINUS_SRC_ALPHA);
  listing->draw_mode = read_draw_mode(L, program);
  desc->depth_test = option_boolean(L, program, "depthTest", true);
  desc->view_source = option_boolean(L, program, "viewSource", false);
}

static bool read_is_graphic(lua_State *L, int program, const char *type) {
  static const char *const types[] = {"KERNEL", "GRAPHIC", NULL};
  int found = read_choice(L, program, "type", types, type ? name_find("type", type, types) : -1);
  if (found < 0) bind_error(L, "a program needs type = \"KERNEL\" or type = \"GRAPHIC\"");
  if (type && strcmp(type, types[found]) != 0)
    bind_error(L, "this call adds a %s, but the program's type is %s", type, types[found]);
  return found == 1;
}

void bind_view_sources(lua_State *L, Chain *chain) {
  for (int i = 0; i < chain->step_count; i++) {
    Step *step = chain->steps[i];
    if (!step->desc.view_source || !step->program) continue;
    step->desc.view_source = false;
    lua_getglobal(L, "print");
    lua_pushstring(L, program_glsl(step->program));
    lua_call(L, 1, 0);
  }
}

void bind_add_program(lua_State *L, int index, Chain *chain, const char *type) {
  static const char *const kernel_fields[] = {COMMON_FIELDS, "index", "head", "source", NULL};
  static const char *const graphic_fields[] = {COMMON_FIELDS, "vertexHead", "vertex", "fragmentHead", "fragment", NULL};
  if (!lua_istable(L, index)) bind_error(L, "a program must be a table with a type, got %s", bind_type_name(L, index));
  int top = lua_gettop(L);
  bind_reserve(L, 48);
  StepDesc desc = {.listing.is_graphic = read_is_graphic(L, index, type)};
  Listing *listing = &desc.listing;
  options_check(L, index, listing->is_graphic ? graphic_fields : kernel_fields);
  int fields = push_fields(L, index, listing->is_graphic ? graphic_config : kernel_config);
  const char *const *roles = listing->is_graphic ? graphic_config + 1 : kernel_config + 2;
  for (int i = 0; roles[i]; i++) listing->passages[i] = read_passage(L, fields, roles[i], i % 2 == 1);
  bind_ensure(L,
              index_parse(&listing->index, option_push(L, fields, "index") ? bind_check_string(L, -1, "index") : "n"));
  read_outputs(L, fields, chain, listing);
  read_state(L, index, &desc);
  const Passage *body = &listing->passages[PASSAGE_BODY];
  desc.name = option_push(L, index, "name") ? bind_check_string(L, -1, "name") : NULL;
  listing->label = lua_pushfstring(L, desc.name ? "%s:%d: %s" : "%s:%d", body->file, body->line, desc.name);
  bind_ensure(L, chain_add_step(chain, &desc));
  lua_settop(L, top);
  bind_view_sources(L, chain);
}
