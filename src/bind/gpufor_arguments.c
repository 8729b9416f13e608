#include "bind/gpufor_arguments.h"

#include <stdlib.h>
#include <string.h>

#include "ops/convert.h"
#include "values/buffer.h"
#include "values/list.h"

// A bad item half way leaves the old value whole.
static void set_uniform(lua_State *L, Argument *argument, int value) {
  const Declaration *declared = &argument->declared;
  size_t bytes = declaration_value_bytes(declared);
  double small[16];
  void *packed = bytes <= sizeof small ? small : lua_newuserdatauv(L, bytes, 0);
  int count = declared->uniform->components * (declared->count ? declared->count : 1);
  scalars_check(L, value, declared->element, count, packed, declared->name);
  memcpy(argument->value, packed, bytes);
  argument->is_set = true;
}

static void note_alike(Argument *argument) {
  argument->doubles_version = argument->doubles->version;
  argument->copy_version = argument->buffer->version;
}

void bind_match_doubles(lua_State *L, Arguments arguments) {
  for (int i = 0; i < arguments.count; i++) {
    Argument *argument = arguments.items[i];
    if (!argument->doubles || !buffer_check(argument->doubles)) continue;
    if (argument->doubles->version != argument->doubles_version) {
      bind_ensure(L, convert_buffer(argument->buffer, argument->doubles));
    } else if (argument->buffer->version != argument->copy_version) {
      bind_ensure(L, convert_buffer(argument->doubles, argument->buffer));
    }
    note_alike(argument);
  }
}

static void set_array(lua_State *L, Argument *argument, int value) {
  const Declaration *declared = &argument->declared;
  // A row is copied, as a list is.
  Buffer *buffer = class_test(L, value, &buffer_row_class) ? NULL : bind_test_buffer(L, value);
  bool is_narrowed = buffer && buffer->type->component == TYPE_DOUBLE &&
                     declared->element == element_type_of(TYPE_FLOAT, buffer->type->components);
  Buffer *doubles = is_narrowed ? buffer : NULL;
  bool is_shared = buffer && !is_narrowed;
  if (!is_shared) buffer = bind_push_buffer_from(L, value, declared->element, declared->name);
  if (buffer->type != declared->element && !(declared->kind == ARGUMENT_INDICES && buffer->type == TYPE_INT)) {
    bind_error(L, "the argument '%s' is declared %s, but the buffer holds %s", declared->name, declared->element->name,
               buffer->type->name);
  }
  if (declared->count && buffer->size != declared->count) {
    bind_error(L, "%s has %lld elements, and needs %d", declared->name, (long long)buffer->size, declared->count);
  }
  // readArg gives a flat list, and setArg takes it back.
  if (!is_shared && !doubles && argument->buffer && buffer->shape.rank == 1 && argument->buffer->size == buffer->size)
    buffer->shape = argument->buffer->shape;
  argument_set_buffer(argument, buffer);
  if (is_shared) return;
  if (doubles) {
    argument->doubles = buffer_retain(doubles);
    note_alike(argument);
  }
  // The argument becomes the only holder, so that the next value frees this one without waiting for the collector.
  BufferBox *box = lua_touserdata(L, -1);
  buffer_release(box->buffer);
  box->buffer = NULL;
  bind_ensure(L, (declared->kind != ARGUMENT_INDICES || argument_measure_indices(argument)) && buffer_flush(buffer));
}

void bind_set_argument(lua_State *L, Argument *argument, int value) {
  int top = lua_gettop(L);
  if (lua_isboolean(L, value) && !lua_toboolean(L, value) &&
      !(argument->declared.uniform && argument->declared.element == TYPE_BOOL)) {
    argument_set_buffer(argument, NULL);
  } else {
    (argument->declared.uniform ? set_uniform : set_array)(L, argument, lua_absindex(L, value));
  }
  lua_settop(L, top);
}

static int compare_names(const void *a, const void *b) {
  return strcmp((*(Argument *const *)a)->declared.name, (*(Argument *const *)b)->declared.name);
}

void bind_read_arguments(lua_State *L, int index, Chain *chain) {
  if (!lua_istable(L, index))
    bind_error(L, "gpufor needs an argument map such as {[\"float* a\"] = list}, got %s", bind_type_name(L, index));
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    Declaration declaration;
    bind_ensure(L, declaration_parse(&declaration, bind_check_string(L, -2, "an argument key")));
    int count = chain->arguments.count;
    Argument *argument = chain_declare(chain, &declaration);
    bind_ensure(L, argument);
    if (chain->arguments.count == count) bind_error(L, "the argument '%s' is declared twice", declaration.name);
    bind_set_argument(L, argument, -1);
  }
  // A table's order differs from run to run; the shader's text should not, for the driver's cache.
  if (chain->arguments.count)
    qsort((void *)chain->arguments.items, (size_t)chain->arguments.count, sizeof(void *), compare_names);
}
