#include "kernel/slots.h"

#include <string.h>
#include <sys/param.h>

#include "kernel/host.h"
#include "values/buffer.h"
#include "values/list.h"
#include "values/matrix.h"
#include "values/seed.h"
#include "values/vector.h"

static Buffer *push_zeros(lua_State *L, int64_t words) {
  Buffer *buffer = bind_push_scratch(L, TYPE_INT, shape_flat(words));
  bind_ensure(L, buffer_fill(buffer, &(int32_t){0}));
  return buffer;
}

static void upload_list(lua_State *L, KernelCall *call, int position) {
  const Input *input = &call->kernel->inputs[position];
  Captured *list = &call->captured[position];
  list->buffer = bind_push_scratch(L, input->type, list->shape);
  void *data = buffer_stage(list->buffer, 0, list->buffer->size);
  bind_ensure(L, data);
  if (list->buffer->size > 0) list_store(L, call->anchor + 1 + position, input->type, list->shape, data, input->label);
}

void kernel_prepare(lua_State *L, KernelCall *call) {
  const Kernel *kernel = call->kernel;
  for (int slot = 0; slot < kernel->code.slot_count; slot++) {
    const SlotSource *source = &kernel->sources[slot];
    if (source->kind == SOURCE_INPUT && !source->uniform && !call->captured[source->index].buffer) {
      upload_list(L, call, source->index);
    } else if (source->kind == SOURCE_TAGS) {
      call->tags = push_zeros(L, (int64_t)kernel->known[source->index]);
    }
  }
  if (kernel->draws) {
    RandomKey key = bind_random_key(L, call->options);
    memcpy(call->seed, key.words, sizeof call->seed);
  }
  if (kernel->prints) call->log = push_zeros(L, KERNEL_LOG_WORDS);
}

static void set_numbers(Program *program, int slot, const ElementType *scalar, const double *numbers, int count) {
  double packed[16];
  for (int i = 0; i < count; i++) element_put(scalar, packed, (size_t)i, (Number){.real = numbers[i]});
  program_set(program, slot, packed);
}

static void set_uniform(lua_State *L, int index, Program *program, int slot, const ElementType *scalar) {
  const Vector *vector;
  if (scalar == TYPE_BOOL) {
    program_set_int(program, slot, lua_toboolean(L, index));
  } else if (scalar == TYPE_INT) {
    program_set_int(program, slot, (int32_t)lua_tointeger(L, index));
  } else if (scalar == TYPE_LONG) {
    program_set(program, slot, &(int64_t){lua_tointeger(L, index)});
  } else if (lua_type(L, index) == LUA_TNUMBER) {
    set_numbers(program, slot, scalar, &(double){lua_tonumber(L, index)}, 1);
  } else if ((vector = class_test(L, index, &vector_class))) {
    set_numbers(program, slot, scalar, vector->components, vector->count);
  } else {
    const Matrix *matrix = matrix_test(L, index);
    set_numbers(program, slot, scalar, matrix->entries, matrix->order * matrix->order);
  }
}

void kernel_apply(lua_State *L, const KernelCall *call, Program *program, int first_slot) {
  const Kernel *kernel = call->kernel;
  // Lua code, a finaliser perhaps, has run the same kernel meanwhile.
  if (kernel->known_for != call->serial) kernel_evaluate(L, call);
  for (int i = 0, slot = first_slot; i < kernel->code.slot_count; i++, slot++) {
    const SlotSource *source = &kernel->sources[i];
    switch (source->kind) {
    case SOURCE_OUTPUT: program_bind(program, slot, call->outputs[source->index]); break;
    case SOURCE_KNOWN: set_numbers(program, slot, source->uniform->scalar, &kernel->known[source->index], 1); break;
    case SOURCE_DIVISOR: program_set_divisor(program, slot, (int32_t)kernel->known[source->index]); break;
    case SOURCE_SEED: program_set(program, slot, call->seed); break;
    case SOURCE_LOG: program_bind(program, slot, call->log); break;
    case SOURCE_NONE: break;
    case SOURCE_TAGS: program_bind(program, slot, call->tags); break;
    case SOURCE_INPUT:
      if (source->uniform) {
        set_uniform(L, call->anchor + 1 + source->index, program, slot, source->uniform->scalar);
      } else {
        program_bind(program, slot, call->captured[source->index].buffer);
      }
    }
  }
}

static void apply_code(const UserCode *self, Program *program, int first_slot) {
  const KernelCode *code = (const KernelCode *)self;
  kernel_apply(code->L, code->call, program, first_slot);
}

KernelCode kernel_code(lua_State *L, const KernelCall *call) {
  const Kernel *kernel = call->kernel;
  return (KernelCode){{kernel->code, kernel->directives, kernel->id, apply_code}, L, call};
}

// Lines printed before a fault are shown before it is raised.
static bool print_log(lua_State *L, const KernelCall *call, bool ok) {
  int top = lua_gettop(L);
  ok = ok && buffer_read(call->log);
  const char *failure = lua_pushstring(L, ok ? "" : error_message());
  const int32_t *log = buffer_read_faulty(call->log);
  bind_ensure(L, log);
  lua_getiuservalue(L, call->anchor, 1);
  lua_getfield(L, -1, "readLog");
  lua_pushlstring(L, (const char *)log, sizeof *log * (size_t)MIN(log[0] + 1, KERNEL_LOG_WORDS));
  lua_call(L, 1, 1);
  for (int line = 1; lua_getglobal(L, "print"), lua_rawgeti(L, -2, line) == LUA_TSTRING; line++) lua_call(L, 1, 0);
  if (!ok) error_set("%s", failure);
  lua_settop(L, top);
  return ok;
}

// Whether the item on top of the stack went to the device as this element.
static bool is_unchanged(lua_State *L, const ElementType *type, const void *element) {
  double uploaded[ELEMENT_MAX_BYTES / sizeof(double)];
  element_check(L, lua_gettop(L), type, uploaded, "a list");
  return memcmp(uploaded, element, (size_t)type->bytes) == 0;
}

// The list is on top of the stack. An item that the kernel left alone keeps the digits that the device does not have.
static void copy_back(lua_State *L, Buffer *buffer, int depth, size_t *cell) {
  const ElementType *type = buffer->type;
  luaL_checktype(L, -1, LUA_TTABLE);
  for (int64_t i = 1; i <= buffer->shape.extent[depth]; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, i);
    if (depth + 1 < buffer->shape.rank) {
      copy_back(L, buffer, depth + 1, cell);
      continue;
    }
    const char *data = buffer_read(buffer);
    bind_ensure(L, data);
    if (!is_unchanged(L, type, data + *cell * (size_t)type->bytes)) {
      element_push(L, type, data, *cell);
      lua_rawseti(L, -3, i);
    }
    ++*cell;
  }
}

void kernel_finish(lua_State *L, const KernelCall *call, bool ok) {
  const Kernel *kernel = call->kernel;
  bind_ensure(L, kernel->prints ? print_log(L, call, ok) : ok);
  for (int position = 0; kernel->writes_lists && position < kernel->input_count; position++) {
    const Input *input = &kernel->inputs[position];
    if (!input->written || !input->type || !call->captured[position].buffer) continue;
    bind_ensure(L, buffer_read(call->captured[position].buffer));
    lua_pushvalue(L, call->anchor + 1 + position);
    copy_back(L, call->captured[position].buffer, 0, &(size_t){0});
    lua_pop(L, 1);
  }
}
