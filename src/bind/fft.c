// gpu.fft.
#include "ops/fft.h"
#include "bind/openers.h"
#include "values/buffer.h"

enum { SOURCE = 1, OPTIONS };

static bool is_complex(const ElementType *type) { return type == TYPE_FLOAT2 || type == TYPE_DOUBLE2; }

// Pushes the option `out`, or a new buffer.
static Buffer *push_result(lua_State *L, const Buffer *source) {
  if (!option_push(L, OPTIONS, "out"))
    return bind_push_new_buffer(L, source->type->component->bytes == 8 ? TYPE_DOUBLE2 : TYPE_FLOAT2, source->shape);
  Buffer *out = bind_test_buffer(L, -1);
  if (!out) bind_error(L, "out must be a buffer, got %s", bind_type_name(L, -1));
  if (!is_complex(out->type)) bind_error(L, "out must hold float2 or double2, and it holds %s", out->type->name);
  if (!shape_equal(out->shape, source->shape)) {
    bind_error(L, "out has the shape %s, and the transform's is %s", shape_text(out->shape).text,
               shape_text(source->shape).text);
  }
  return out;
}

static int gpu_fft(lua_State *L) {
  lua_settop(L, OPTIONS);
  Buffer *source = bind_check_buffer(L, SOURCE);
  if (source->type->components != 1 && !is_complex(source->type))
    bind_error(L, "gpu.fft takes real numbers, or float2 or double2 as complex ones, got %s", source->type->name);
  options_check(L, OPTIONS, (const char *[]){"inverse", "axis", "out", NULL});
  bool is_inverse = option_boolean(L, OPTIONS, "inverse", false);
  unsigned axes = option_push(L, OPTIONS, "axis") ? bind_check_axes(L, lua_gettop(L), source->shape) : ~0U;
  bind_ensure(L, fft(push_result(L, source), source, axes, is_inverse));
  bind_write_back(L, lua_gettop(L));
  return 1;
}

void bind_open_fft(lua_State *L) {
  lua_pushcfunction(L, gpu_fft);
  lua_setfield(L, -2, "fft");
}
