// gpu.load, gpu.save, buffer:save and canvas:save.
#include <lualib.h>

#include "bind/canvas.h"
#include "bind/openers.h"
#include "device/fault.h"
#include "io/file.h"
#include "io/image.h"
#include "io/output.h"
#include "values/buffer.h"

// Owns a file's buffers until the call ends.
typedef struct {
  const Class *class;
  Contents contents;
} ContentsBox;

static const Class contents_class = {"file contents"};

static int close_contents(lua_State *L) {
  contents_clear(&((ContentsBox *)class_check(L, 1, &contents_class))->contents);
  return 0;
}

static Contents *push_contents(lua_State *L) {
  ContentsBox *box = class_new(L, &contents_class, sizeof *box, 0);
  lua_toclose(L, -1);
  return &box->contents;
}

static void push_loaded(lua_State *L, Buffer *buffer) {
  BufferBox *box = bind_push_box(L);
  box->buffer = buffer_retain(buffer);
  bind_ensure(L, buffer_flush(buffer));
}

static int load(lua_State *L) {
  lua_settop(L, 2);
  const char *path = bind_check_string(L, 1, "the path");
  options_check(L, 2, (const char *[]){"flip", "type", "orient", NULL});
  LoadOptions options = {.flip = option_boolean(L, 2, "flip", false),
                         .as_stored = !option_boolean(L, 2, "orient", true)};
  if (option_push(L, 2, "type")) options.type = bind_check_type(L, -1, NULL);
  bind_expect_bytes(L, 0);
  Contents *contents = push_contents(L);
  bind_ensure(L, file_load(path, options, contents));
  if (contents->buffer) {
    push_loaded(L, contents->buffer);
    return 1;
  }
  lua_newtable(L);
  for (int i = 0; i < contents->archive.count; i++) {
    push_loaded(L, contents->archive.members[i].buffer);
    lua_setfield(L, -2, contents->archive.members[i].name);
  }
  return 1;
}

static SaveOptions check_save_options(lua_State *L, int index) {
  options_check(L, index, (const char *[]){"flip", "complex", "bits", NULL});
  int64_t bits = option_count(L, index, "bits", 8);
  if (bits != 8 && bits != 16) bind_error(L, "bits must be 8 or 16, got %lld", (long long)bits);
  return (SaveOptions){.flip = option_boolean(L, index, "flip", false),
                       .as_complex = option_boolean(L, index, "complex", false),
                       .sixteen_bits = bits == 16};
}

static int save_buffer(lua_State *L) {
  Buffer *buffer = bind_check_buffer(L, 1);
  const char *path = bind_check_string(L, 2, "the path");
  bind_ensure(L, file_save(path, buffer, check_save_options(L, 3)));
  return 0;
}

// NumPy cannot open an archive in which one name is not UTF-8.
static const char *check_member_name(lua_State *L, int index, int utf8_length) {
  const char *name = bind_check_string(L, index, "a member's name");
  lua_pushvalue(L, utf8_length);
  lua_pushvalue(L, index);
  lua_call(L, 1, 1);
  if (!lua_toboolean(L, -1)) bind_error(L, "a member's name must be UTF-8");
  lua_pop(L, 1);
  return name;
}

static int save(lua_State *L) {
  enum { PATH = 1, TABLE, OPTIONS, CONTENTS, UTF8, UTF8_LENGTH, KEY, VALUE };
  lua_settop(L, OPTIONS);
  const char *path = bind_check_string(L, PATH, "the path");
  SaveOptions options = check_save_options(L, OPTIONS);
  if (!lua_istable(L, TABLE)) {
    Buffer *buffer = bind_test_buffer(L, TABLE);
    if (!buffer) bind_error(L, "gpu.save takes a buffer or a table of them, got %s", bind_type_name(L, TABLE));
    bind_ensure(L, file_save(path, buffer, options));
    return 0;
  }
  Archive *archive = &push_contents(L)->archive;
  luaopen_utf8(L);
  lua_getfield(L, UTF8, "len");
  for (lua_pushnil(L); lua_next(L, TABLE); lua_settop(L, KEY)) {
    const char *name = check_member_name(L, KEY, UTF8_LENGTH);
    Buffer *buffer = bind_test_buffer(L, VALUE);
    if (!buffer) bind_error(L, "the member '%s' must be a buffer, got %s", name, bind_type_name(L, VALUE));
    bind_ensure(L, archive_add(archive, name, lua_rawlen(L, KEY), buffer));
  }
  bind_ensure(L, file_save_archive(path, archive, options));
  return 0;
}

static int save_canvas(lua_State *L) {
  SaveOptions options = check_save_options(L, 3);
  Canvas *canvas = bind_check_canvas(L, 1);
  const char *path = bind_check_string(L, 2, "the path");
  if (path_has_extension(path, ".png") && !options.flip && !options.sixteen_bits && !options.as_complex) {
    bind_ensure(L, faults_check(canvas->taint) && image_save_canvas(path, canvas));
  } else {
    Buffer *picture = bind_push_new_buffer(L, TYPE_FLOAT4, shape_grid(canvas->height, canvas->width));
    bind_ensure(L, canvas_read(canvas, picture) && file_save(path, picture, options));
    buffer_discard(picture);
  }
  return 0;
}

void bind_open_files(lua_State *L) {
  class_define(L, &contents_class,
               (const luaL_Reg[]){{"__close", close_contents}, {"__gc", close_contents}, {NULL, NULL}},
               (const luaL_Reg[]){{NULL, NULL}});
  static const luaL_Reg methods[] = {{"save", save_buffer}, {NULL, NULL}};
  class_extend(L, &buffer_class, NULL, methods);
  class_extend(L, &buffer_row_class, NULL, methods);
  class_extend(L, &canvas_class, NULL, (const luaL_Reg[]){{"save", save_canvas}, {NULL, NULL}});
  luaL_setfuncs(L, (const luaL_Reg[]){{"load", load}, {"save", save}, {NULL, NULL}}, 0);
}
