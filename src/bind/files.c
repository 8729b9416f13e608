// gpu.load, buffer:save and canvas:save.
#include "bind/buffer.h"
#include "bind/canvas.h"
#include "bind/module.h"
#include "device/fault.h"
#include "io/file.h"
#include "io/image.h"
#include "io/output.h"

static int load(lua_State *L) {
  lua_settop(L, 2);
  const char *path = bind_check_string(L, 1, "the path");
  options_check(L, 2, (const char *[]){"flip", "type", NULL});
  bool flip = option_boolean(L, 2, "flip", false);
  const ElementType *type = option_push(L, 2, "type") ? bind_check_type(L, -1, NULL) : NULL;
  bind_expect_bytes(L, 0);
  BufferBox *box = class_new(L, &buffer_class, sizeof *box, 1);
  box->buffer = file_load(path, type, flip);
  bind_ensure(L, box->buffer && buffer_flush(box->buffer));
  return 1;
}

static bool check_flip(lua_State *L, int options) {
  options_check(L, options, (const char *[]){"flip", NULL});
  return option_boolean(L, options, "flip", false);
}

static int save_buffer(lua_State *L) {
  Buffer *buffer = bind_check_buffer(L, 1);
  const char *path = bind_check_string(L, 2, "the path");
  bind_ensure(L, file_save(path, buffer, check_flip(L, 3)));
  return 0;
}

static int save_canvas(lua_State *L) {
  bool flip = check_flip(L, 3);
  Canvas *canvas = bind_check_canvas(L, 1);
  const char *path = bind_check_string(L, 2, "the path");
  if (path_has_extension(path, ".png") && !flip) {
    bind_ensure(L, faults_check(canvas->taint) && image_save_canvas(path, canvas));
  } else {
    Buffer *picture = bind_push_new_buffer(L, TYPE_FLOAT4, shape_grid(canvas->height, canvas->width));
    bind_ensure(L, canvas_read(canvas, picture) && file_save(path, picture, flip));
    buffer_discard(picture);
  }
  return 0;
}

void bind_open_files(lua_State *L) {
  class_extend(L, &buffer_class, NULL, (const luaL_Reg[]){{"save", save_buffer}, {NULL, NULL}});
  class_extend(L, &canvas_class, NULL, (const luaL_Reg[]){{"save", save_canvas}, {NULL, NULL}});
  lua_pushcfunction(L, load);
  lua_setfield(L, -2, "load");
}
