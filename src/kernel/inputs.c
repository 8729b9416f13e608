#include "kernel/inputs.h"

#include "base/hash.h"
#include "device/device.h"
#include "kernel/lists.h"
#include "kernel/signature.h"
#include "values/buffer.h"
#include "values/list.h"
#include "values/matrix.h"
#include "values/vector.h"

typedef enum { KIND_INTEGER = LUA_NUMTYPES, KIND_BUFFER, KIND_VECTOR, KIND_MATRIX, KIND_ROW, KIND_LIST } InputKind;

static uint64_t array_signature(InputKind kind, const ElementType *type, Shape shape) {
  // Past the storage-block limit, a translation that merely works will not do: cell slots take fewer blocks.
  bool is_vast = shape_size(shape) > device_info()->storage_block_bytes / type->bytes;
  return kind | (uint64_t)shape.rank << 8 | (uint64_t)is_vast << 12 | (uint64_t)(uintptr_t)type << 16;
}

static uint64_t userdata_signature(lua_State *L, int index, Captured *captured) {
  const BufferBox *box = class_test(L, index, &buffer_class);
  if (box && box->buffer) {
    *captured = (Captured){box->buffer, box->buffer->shape};
    return array_signature(KIND_BUFFER, box->buffer->type, box->buffer->shape);
  }
  const BufferRow *row = class_test(L, index, &buffer_row_class);
  if (row && row->box->buffer) return KIND_ROW | (uint64_t)row->depth << 8;
  const Vector *vector = class_test(L, index, &vector_class);
  if (vector) return KIND_VECTOR | (uint64_t)vector->count << 8;
  const Matrix *matrix = matrix_test(L, index);
  return matrix ? KIND_MATRIX | (uint64_t)matrix->order << 8 : LUA_TUSERDATA;
}

uint64_t kernel_signature(lua_State *L, int index, Captured *captured) {
  int type = lua_type(L, index);
  size_t length;
  switch (type) {
  case LUA_TNUMBER: return lua_isinteger(L, index) ? KIND_INTEGER : LUA_TNUMBER;
  case LUA_TFUNCTION: return function_signature(L, index);
  case LUA_TUSERDATA: return userdata_signature(L, index, captured);
  case LUA_TSTRING: {
    const char *text = lua_tolstring(L, index, &length);
    return hash_bytes(LUA_TSTRING, text, length);
  }
  default: return (uint64_t)type;
  }
}

// Integers matter only if the kernel writes floats among them.
static bool needs_doubles(lua_State *L, int index, const ListKind *list, bool may_be_written) {
  return (list->type->whole ? may_be_written && list->type != TYPE_BOOL : true) && list_needs_doubles(L, index);
}

static void push_row_part(lua_State *L, int index, int key) {
  const BufferRow *row = class_check(L, index, &buffer_row_class);
  if (!row->box->buffer) bind_error(L, "the buffer was released");
  Shape shape = row->box->buffer->shape;
  if (key == 0) {
    lua_getiuservalue(L, index, 1);
  } else if (key < 0 || key > row->depth) {
    lua_pushnil(L);
  } else {
    int64_t stride = shape_size(shape_part(shape, key, shape.rank));
    lua_pushinteger(L, stride ? row->first / stride % shape.extent[key - 1] + 1 : 1);
  }
}

int kernel_row_part(lua_State *L) {
  push_row_part(L, 1, (int)luaL_checkinteger(L, 2));
  return 1;
}

static uint64_t capture(lua_State *L, KernelCall *call, int position) {
  const Input *input = &call->kernel->inputs[position];
  Captured *captured = &call->captured[position];
  int parent = call->anchor + 1 + input->parent;
  ListKind list;
  switch (input->step) {
  case STEP_ARGUMENT:
    lua_pushvalue(L, call->arguments[input->key]);
    if (lua_isfunction(L, -1)) return call->argument_signatures[input->key];
    break;
  case STEP_UPVALUE: lua_getupvalue(L, parent, input->key); break;
  case STEP_LENGTH: lua_len(L, parent); break;
  case STEP_ROW: push_row_part(L, parent, input->key); break;
  case STEP_FIELD:
    lua_getiuservalue(L, call->anchor, 1);
    lua_rawgeti(L, -1, position + 1);
    lua_gettable(L, parent);
    lua_remove(L, -2);
    break;
  case STEP_METAFIELD:
    lua_getiuservalue(L, call->anchor, 1);
    lua_rawgeti(L, -1, position + 1);
    if (luaL_getmetafield(L, parent, lua_tostring(L, -1)) == LUA_TNIL) lua_pushnil(L);
    lua_replace(L, -3);
    lua_pop(L, 1);
    break;
  case STEP_DERIVED:
    lua_getiuservalue(L, call->anchor, 1);
    lua_rawgeti(L, -1, position + 1);
    lua_remove(L, -2);
    lua_pushvalue(L, parent);
    lua_pushvalue(L, call->anchor + 1 + input->other);
    lua_call(L, 2, 1);
    break;
  case STEP_LIST:
    lua_pushvalue(L, parent);
    if (!list_classify(L, parent, &list)) return LUA_TNIL;
    *captured = (Captured){NULL, list.shape};
    return hash_mix(array_signature(KIND_LIST, list.type, list.shape),
                    list.inherits * 2U + needs_doubles(L, parent, &list, input->written));
  }
  return kernel_signature(L, lua_gettop(L), captured);
}

static const void *identity(lua_State *L, const KernelCall *call, int position) {
  bool is_list = call->kernel->inputs[position].step == STEP_LIST;
  return is_list ? lua_topointer(L, call->anchor + 1 + position) : call->captured[position].buffer;
}

// What was proved of a written array holds only while the same names lead to it.
static bool aliases_match(lua_State *L, const KernelCall *call) {
  const Kernel *kernel = call->kernel;
  for (int i = 0; kernel->writes && i < kernel->input_count; i++) {
    if (!kernel->inputs[i].written || kernel->inputs[i].array != i) continue;
    for (int other = 0; other < kernel->input_count; other++) {
      int array = kernel->inputs[other].array;
      if (array >= 0 && (identity(L, call, other) == identity(L, call, i)) != (array == i)) return false;
    }
  }
  return true;
}

// The plan's own test that no row of a written list has a second name.
static bool lists_are_apart(lua_State *L, const KernelCall *call) {
  lua_getiuservalue(L, call->anchor, 1);
  lua_getfield(L, -1, "listsAreApart");
  for (int position = 0; position < call->kernel->input_count; position++)
    lua_pushvalue(L, call->anchor + 1 + position);
  lua_call(L, call->kernel->input_count, 1);
  bool are_apart = lua_toboolean(L, -1);
  lua_pop(L, 2);
  return are_apart;
}

bool kernel_capture(lua_State *L, KernelCall *call, bool learn) {
  Kernel *kernel = call->kernel;
  bind_reserve(L, 2 * kernel->input_count + LUA_MINSTACK);
  for (int position = 0; position < kernel->input_count; position++) {
    Input *input = &kernel->inputs[position];
    uint64_t signature = capture(L, call, position);
    if (learn) input->signature = signature;
    if (input->signature != signature) return false;
  }
  return aliases_match(L, call) && (!kernel->writes_lists || lists_are_apart(L, call));
}

int kernel_describe(lua_State *L) {
  const BufferBox *box = class_test(L, 1, &buffer_class);
  const Vector *vector = class_test(L, 1, &vector_class);
  if (box && box->buffer) {
    lua_pushstring(L, "buffer");
    lua_pushstring(L, box->buffer->type->name);
    bind_push_shape(L, box->buffer->shape);
    lua_pushlightuserdata(L, box->buffer);
    return 4;
  }
  const BufferRow *row = class_test(L, 1, &buffer_row_class);
  const char *name = bind_type_name(L, 1);
  if (row && row->box->buffer) {
    lua_pushstring(L, "row");
  } else if (vector) {
    lua_pushfstring(L, "vec%d", vector->count);
  } else if (lua_type(L, 1) == LUA_TNUMBER) {
    lua_pushstring(L, lua_isinteger(L, 1) ? "int" : "float");
  } else {
    lua_pushstring(L, lua_isboolean(L, 1) ? "bool" : matrix_test(L, 1) ? name : luaL_typename(L, 1));
  }
  lua_pushstring(L, name);
  return 2;
}

int kernel_describe_list(lua_State *L) {
  ListKind list;
  if (list_classify(L, 1, &list)) {
    lua_pushstring(L, list.type->name);
    bind_push_shape(L, list.shape);
    lua_pushboolean(L, needs_doubles(L, 1, &list, true));
    lua_pushboolean(L, list.inherits);
    return 4;
  }
  lua_pushnil(L);
  lua_pushstring(L, error_message());
  return 2;
}
