#include "bind/chain.h"

#include <string.h>

#include "bind/canvas.h"
#include "bind/gpufor_arguments.h"
#include "bind/gpufor_program.h"
#include "bind/openers.h"
#include "values/buffer.h"
#include "values/list.h"

// Its first user value is the canvas.
typedef struct {
  const Class *class;
  Chain chain;
} ChainBox;

// Only a temporary chain can be closed: a script could close its own from a metamethod, under a call that is using it.
static const Class chain_class = {"chain"}, temporary_class = {"temporary chain"};

Chain *bind_push_temporary_chain(lua_State *L) {
  ChainBox *box = class_new(L, &temporary_class, sizeof *box, 0);
  lua_toclose(L, -1);
  return &box->chain;
}

Chain *bind_push_chain(lua_State *L, int canvas) {
  Canvas *target = canvas ? bind_check_canvas(L, canvas) : NULL;
  ChainBox *box = class_new(L, &chain_class, sizeof *box, 1);
  if (target) {
    box->chain.canvas = canvas_retain(target);
    lua_pushvalue(L, canvas);
    lua_setiuservalue(L, -2, 1);
  }
  return &box->chain;
}

static Chain *check_chain(lua_State *L, int index) {
  ChainBox *box = class_check(L, index, &chain_class);
  bind_ensure(L, chain_follow_shares(&box->chain));
  return &box->chain;
}

static Argument *check_argument(lua_State *L, const Chain *chain, int name) {
  int position = chain_find_argument(chain, bind_check_string(L, name, "an argument's name"), "argument");
  bind_ensure(L, position >= 0);
  return chain->arguments.items[position];
}

static Argument *check_array(lua_State *L, const Chain *chain, int name) {
  Argument *argument = check_argument(L, chain, name);
  if (argument->declared.uniform) bind_error(L, "the argument '%s' is not an array", argument->declared.name);
  return argument;
}

static Buffer *check_contents(lua_State *L, const Chain *chain, Argument *argument) {
  bind_ensure(L, argument_fit_canvas(argument, chain->canvas) && argument_check(argument));
  return argument->doubles ? argument->doubles : argument->buffer;
}

static Step *check_step(lua_State *L) {
  Step *step = chain_find_step(check_chain(L, 1), bind_check_string(L, 2, "a program's name"));
  bind_ensure(L, step);
  return step;
}

static int run(lua_State *L, int kinds) {
  Chain *chain = check_chain(L, 1);
  bool names_vertices = (kinds & RUN_GRAPHICS) && !lua_isnoneornil(L, 2);
  bind_expect_bytes(L, 0);
  bind_match_doubles(L, chain->arguments);
  bind_ensure(L, chain_run(chain, kinds, names_vertices ? check_array(L, chain, 2) : NULL));
  bind_match_doubles(L, chain->arguments);
  bind_view_sources(L, chain);
  return 0;
}

static int process_kernels(lua_State *L) { return run(L, RUN_KERNELS); }

static int process_graphic(lua_State *L) { return run(L, RUN_GRAPHICS); }

static int process(lua_State *L) { return run(L, RUN_KERNELS | RUN_GRAPHICS); }

// Asking for a kernel by name runs it even while it is disabled.
static int process_kernel(lua_State *L) {
  Chain *chain = check_chain(L, 1);
  bind_expect_bytes(L, 0);
  Step *step = check_step(L);
  if (step->desc.listing.is_graphic) bind_error(L, "'%s' is a GRAPHIC: run it with processGraphic", step->desc.name);
  bind_match_doubles(L, chain->arguments);
  bind_ensure(L, step_run(step, chain->arguments, chain->canvas, NULL));
  bind_match_doubles(L, chain->arguments);
  bind_view_sources(L, chain);
  return 0;
}

static int set_argument(lua_State *L) {
  Argument *argument = check_argument(L, check_chain(L, 1), 2);
  if (lua_isnoneornil(L, 3)) bind_error(L, "setArg needs a value for '%s'; false unsets it", argument->declared.name);
  bind_set_argument(L, argument, 3);
  return 0;
}

static int add_argument(lua_State *L) {
  Chain *chain = check_chain(L, 1);
  Declaration declaration;
  bind_ensure(L, declaration_parse(&declaration, bind_check_string(L, 2, "an argument key")));
  Argument *argument = chain_declare(chain, &declaration);
  bind_ensure(L, argument);
  if (!lua_isnoneornil(L, 3)) bind_set_argument(L, argument, 3);
  return 0;
}

static int fill_argument(lua_State *L) {
  Chain *chain = check_chain(L, 1);
  Argument *argument = check_array(L, chain, 2);
  lua_settop(L, 3);
  _Alignas(double) char element[ELEMENT_MAX_BYTES];
  element_check(L, 3, argument->doubles ? argument->doubles->type : argument->declared.element, element, "the value");
  bind_ensure(L, buffer_fill(check_contents(L, chain, argument), element));
  return 0;
}

static int get_argument(lua_State *L) {
  Chain *chain = check_chain(L, 1);
  // The handle is made first: making it may run finalisers, which may replace the buffer.
  BufferBox *box = bind_push_box(L);
  box->buffer = buffer_retain(check_contents(L, chain, check_array(L, chain, 2)));
  return 1;
}

static int read_uniform(lua_State *L, const Argument *argument) {
  const UniformType *type = argument->declared.uniform;
  bind_ensure(L, argument_check(argument));
  int count = type->components * (argument->declared.count ? argument->declared.count : 1);
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    type->scalar == TYPE_BOOL ? lua_pushboolean(L, ((const int32_t *)argument->value)[i])
                              : element_push(L, type->scalar, argument->value, (size_t)i);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int read_argument(lua_State *L) {
  const Argument *argument = check_argument(L, check_chain(L, 1), 2);
  if (argument->declared.uniform) return read_uniform(L, argument);
  get_argument(L);
  BufferBox *box = lua_touserdata(L, -1);
  list_push_flat(L, box->buffer);
  buffer_release(box->buffer);
  box->buffer = NULL;
  return 1;
}

static int share_argument(lua_State *L) {
  Chain *chain = check_chain(L, 1);
  bind_ensure(L, chain_share(chain, check_argument(L, check_chain(L, 3), 2)));
  return 0;
}

static int get_canvas(lua_State *L) {
  check_chain(L, 1);
  lua_getiuservalue(L, 1, 1);
  return 1;
}

static int add_kernel(lua_State *L) {
  bind_add_program(L, 2, check_chain(L, 1), "KERNEL");
  return 0;
}

static int add_graphic(lua_State *L) {
  bind_add_program(L, 2, check_chain(L, 1), "GRAPHIC");
  return 0;
}

static int enable(lua_State *L) {
  check_step(L)->is_enabled = true;
  return 0;
}

static int disable(lua_State *L) {
  check_step(L)->is_enabled = false;
  return 0;
}

static int collect(lua_State *L) {
  ChainBox *box = class_test(L, 1, &temporary_class);
  if (!box) box = class_check(L, 1, &chain_class);
  chain_free(&box->chain);
  return 0;
}

void bind_open_chain(lua_State *L) {
  static const luaL_Reg methods[] = {{"processKernels", process_kernels},
                                     {"processGraphic", process_graphic},
                                     {"process", process},
                                     {"processKernel", process_kernel},
                                     {"setArg", set_argument},
                                     {"addArg", add_argument},
                                     {"fillArg", fill_argument},
                                     {"readArg", read_argument},
                                     {"getArg", get_argument},
                                     {"getGPUForArg", share_argument},
                                     {"getCanvas", get_canvas},
                                     {"addKernel", add_kernel},
                                     {"addGraphic", add_graphic},
                                     {"enable", enable},
                                     {"disable", disable},
                                     {NULL, NULL}};
  class_define(L, &chain_class, (const luaL_Reg[]){{"__gc", collect}, {NULL, NULL}}, methods);
  class_define(L, &temporary_class, (const luaL_Reg[]){{"__gc", collect}, {"__close", collect}, {NULL, NULL}}, NULL);
}
