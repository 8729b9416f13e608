// gpufor itself: the one-shot form, and the making of chains.
#include <string.h>

#include "base/cache.h"
#include "base/text.h"
#include "bind/canvas.h"
#include "bind/chain.h"
#include "bind/gpufor_arguments.h"
#include "bind/gpufor_program.h"
#include "bind/openers.h"
#include "values/buffer.h"
#include "values/list.h"

// Steps of one-shot calls, by everything that goes into them.
static Cache one_shots = {.release = step_free};

static const Text *one_shot_key(lua_State *L, const Chain *chain, const char *index, const char *source) {
  static Text key;
  text_clear(&key);
  lua_Debug frame;
  if (bind_user_frame(L, &frame)) {
    text_append_bytes(&key, &frame.currentline, sizeof frame.currentline);
    text_append(&key, frame.short_src);
  }
  for (int i = 0; i < chain->arguments.count; i++) {
    const Declaration *declared = &chain->arguments.items[i]->declared;
    uintptr_t traits[] = {declared->kind, (uintptr_t)declared->element, (uintptr_t)declared->uniform,
                          (uintptr_t)declared->count};
    text_append_bytes(&key, traits, sizeof traits);
    text_append_bytes(&key, declared->name, strlen(declared->name) + 1);
  }
  text_append_bytes(&key, index, strlen(index) + 1);
  text_append(&key, source);
  bind_ensure(L, text_string(&key));
  return &key;
}

// The last argument is the result. The step stays valid until Lua next runs.
static Step *one_shot_step(lua_State *L, const Chain *chain, int source_at) {
  const char *index = bind_check_string(L, 2, "the index"),
             *source = bind_check_string(L, source_at, "the kernel text");
  const Text *key = one_shot_key(L, chain, index, source);
  Step *step = cache_find(&one_shots, key->data, key->length);
  if (step) return step;
  StepDesc desc = {.listing = {.outputs = {chain->arguments.count - 1}, .output_count = 1}, .is_one_shot = true};
  bind_ensure(L, index_parse(&desc.listing.index, index));
  Passage body = desc.listing.passages[PASSAGE_BODY] = bind_check_passage(L, source_at, "source");
  desc.listing.passages[PASSAGE_HEAD] = (Passage){"", "head", body.file, body.line};
  desc.listing.label = lua_pushfstring(L, "%s:%d", body.file, body.line);
  key = one_shot_key(L, chain, index, source); // a finaliser may have made another meanwhile
  step = step_create(&desc, chain->arguments);
  bind_ensure(L, step && cache_add(&one_shots, key->data, key->length, step));
  return step;
}

static int one_shot(lua_State *L) {
  int source_at = lua_gettop(L);
  if (source_at != 3 && source_at != 4)
    bind_error(L, "the one-shot form is gpufor(arguments, index, [resultType,] source)");
  Declaration declaration = {ARGUMENT_ARRAY, RESULT_NAME,
                             source_at == 4 ? bind_check_type(L, 3, TYPE_FLOAT) : TYPE_FLOAT};
  Chain *chain = bind_push_temporary_chain(L);
  bind_read_arguments(L, 1, chain);
  const Argument *result = chain_declare(chain, &declaration);
  bind_ensure(L, result && step_run(one_shot_step(L, chain, source_at), chain->arguments, NULL, NULL));
  list_push_flat(L, result->buffer);
  return 1;
}

static int gpufor(lua_State *L) {
  if (lua_type(L, 2) == LUA_TSTRING) return one_shot(L);
  int top = lua_gettop(L), canvas = bind_test_canvas(L, 1) ? 1 : 0;
  if (top == canvas) bind_error(L, "gpufor needs an argument map such as {[\"float* a\"] = list}");
  Chain *chain = bind_push_chain(L, canvas);
  bind_read_arguments(L, canvas + 1, chain);
  for (int program = canvas + 2; program <= top; program++) bind_add_program(L, program, chain, NULL);
  return 1;
}

void bind_open_gpufor(lua_State *L) {
  lua_pushcfunction(L, gpufor);
  lua_setfield(L, -2, "gpufor");
}
