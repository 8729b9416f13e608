// Linked into a second copy of the program, where it makes allocations fail on demand, resets the device and watches
// the driver's own copies. A site is a call stack, so a helper that allocates is a new site for each of its callers.
// Scripts get it as `require "failing"`.
#include <execinfo.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "device/gl.h"

typedef enum { HOST, LUA, DEVICE, NONE } Kind;

enum { SITE_DEPTH = 8, SITE_CAPACITY = 1 << 16 };

static _Thread_local Kind armed = NONE;
static bool struck;
static lua_Integer failures_left;
static uint64_t sites[SITE_CAPACITY];

static bool is_new_site(void) {
  void *frames[SITE_DEPTH];
  uint64_t hash = (uint64_t)failures_left;
  for (int i = 0, count = backtrace(frames, SITE_DEPTH); i < count; i++) {
    hash = (hash ^ (uintptr_t)frames[i]) * 0x9E3779B97F4A7C15U;
  }
  size_t at = hash >> 48;
  while (sites[at] && sites[at] != hash) at = (at + 1) % SITE_CAPACITY;
  if (sites[at]) return false;
  sites[at] = hash;
  return true;
}

static bool fails(Kind kind) {
  if (armed != kind) return false;
  struck = struck || is_new_site();
  return struck && failures_left-- > 0;
}

void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_realloc(void *block, size_t bytes), *__wrap_realloc(void *block, size_t bytes);

void *__wrap_malloc(size_t bytes) { return fails(HOST) ? NULL : __real_malloc(bytes); }
void *__wrap_realloc(void *block, size_t bytes) { return fails(HOST) ? NULL : __real_realloc(block, bytes); }

static void *allocate_for_lua(void *unused, void *block, size_t old_bytes, size_t bytes) {
  (void)unused, (void)old_bytes;
  if (bytes > 0) return fails(LUA) ? NULL : __real_realloc(block, bytes);
  free(block);
  return NULL;
}

// A driver that is out of memory sets its error flag and does nothing.
static bool out_of_device_memory;
static PFNGLGETERRORPROC real_get_error;
static PFNGLBUFFERDATAPROC real_buffer_data;
static PFNGLTEXSTORAGE2DPROC real_texture_storage;
static PFNGLMAPBUFFERRANGEPROC real_map;
static PFNGLDISPATCHCOMPUTEPROC real_dispatch;
static PFNGLCLEARBUFFERSUBDATAPROC real_clear;
static PFNGLBUFFERSUBDATAPROC real_patch;
static PFNGLCOPYBUFFERSUBDATAPROC real_copy;
static PFNGLGETBUFFERSUBDATAPROC real_get;
static void (*real_buffer_storage)(GLenum, GLsizeiptr, const void *, GLbitfield);
static lua_Integer driver_copy_count;
// After a reset, work is dropped and no error is set. The status tells of it once.
static bool was_reset, reset_is_told;

static bool device_fails(void) { return fails(DEVICE) && (out_of_device_memory = true); }

static GLenum get_error(void) {
  if (!out_of_device_memory) return real_get_error();
  out_of_device_memory = false;
  return GL_OUT_OF_MEMORY;
}

static void buffer_data(GLenum target, GLsizeiptr bytes, const void *data, GLenum usage) {
  if (!device_fails()) real_buffer_data(target, bytes, data, usage);
}

static void buffer_storage(GLenum target, GLsizeiptr bytes, const void *data, GLbitfield flags) {
  if (!device_fails()) real_buffer_storage(target, bytes, data, flags);
}

static void texture_storage(GLenum target, GLsizei levels, GLenum format, GLsizei width, GLsizei height) {
  if (!device_fails()) real_texture_storage(target, levels, format, width, height);
}

static void *map(GLenum target, GLintptr offset, GLsizeiptr bytes, GLbitfield access) {
  return device_fails() ? NULL : real_map(target, offset, bytes, access);
}

// A GPU's driver may find the memory for a buffer only when it is first used.
static void dispatch(GLuint x, GLuint y, GLuint z) {
  if (!device_fails() && !was_reset) real_dispatch(x, y, z);
}

static void clear(GLenum target, GLenum internal, GLintptr offset, GLsizeiptr bytes, GLenum format, GLenum type,
                  const void *data) {
  driver_copy_count++;
  if (!device_fails()) real_clear(target, internal, offset, bytes, format, type, data);
}

static void patch(GLenum target, GLintptr offset, GLsizeiptr bytes, const void *data) {
  driver_copy_count++;
  real_patch(target, offset, bytes, data);
}

static void copy(GLenum from, GLenum to, GLintptr from_offset, GLintptr to_offset, GLsizeiptr bytes) {
  driver_copy_count++;
  real_copy(from, to, from_offset, to_offset, bytes);
}

static void get(GLenum target, GLintptr offset, GLsizeiptr bytes, void *data) {
  driver_copy_count++;
  real_get(target, offset, bytes, data);
}

static GLenum reset_status(void) {
  enum { GUILTY_CONTEXT_RESET = 0x8253 };
  bool tells = was_reset && !reset_is_told;
  reset_is_told = was_reset;
  return tells ? GUILTY_CONTEXT_RESET : GL_NO_ERROR;
}

static PFNGLLINKPROGRAMPROC real_link;
static unsigned link_seconds;

static void slow_link(GLuint program) {
  sleep(link_seconds);
  link_seconds = 0;
  real_link(program);
}

int __real_gladLoadGL(GLADloadfunc load), __wrap_gladLoadGL(GLADloadfunc load);

#define REPLACE(function, real, replacement) ((real) = (function), (function) = (replacement))

int __wrap_gladLoadGL(GLADloadfunc load) {
  int version = __real_gladLoadGL(load);
  REPLACE(glGetError, real_get_error, get_error);
  REPLACE(glBufferData, real_buffer_data, buffer_data);
  REPLACE(glTexStorage2D, real_texture_storage, texture_storage);
  REPLACE(glMapBufferRange, real_map, map);
  REPLACE(glDispatchCompute, real_dispatch, dispatch);
  REPLACE(glClearBufferSubData, real_clear, clear);
  REPLACE(glBufferSubData, real_patch, patch);
  REPLACE(glCopyBufferSubData, real_copy, copy);
  REPLACE(glGetBufferSubData, real_get, get);
  REPLACE(gl_buffer_storage, real_buffer_storage, buffer_storage);
  REPLACE(glLinkProgram, real_link, slow_link);
  gl_reset_status = reset_status;
  return version;
}

// failing.run(kind, count, body): calls `body`, failing `count` allocations from the first site that has not yet had
// that many fail. Returns whether there was such a site, then as pcall does.
static int run(lua_State *L) {
  Kind kind = luaL_checkoption(L, 1, NULL, (const char *[]){"host", "lua", "device", NULL});
  failures_left = luaL_checkinteger(L, 2);
  lua_settop(L, 3);
  struck = false;
  armed = kind;
  bool ok = lua_pcall(L, 0, 1, 0) == LUA_OK;
  armed = NONE;
  lua_pushboolean(L, struck);
  lua_pushboolean(L, ok);
  lua_rotate(L, -3, 2);
  return 3;
}

// failing.reset()
static int reset(lua_State *L) {
  (void)L;
  was_reset = true;
  return 0;
}

// failing.driverCopies(): how often the driver has been asked to clear, patch, copy or read a buffer.
static int driver_copies(lua_State *L) {
  lua_pushinteger(L, driver_copy_count);
  return 1;
}

// failing.delayLink(seconds): the driver's next link takes that much longer.
static int delay_link(lua_State *L) {
  link_seconds = (unsigned)luaL_checkinteger(L, 1);
  return 0;
}

void __real_luaL_openlibs(lua_State *L), __wrap_luaL_openlibs(lua_State *L);

void __wrap_luaL_openlibs(lua_State *L) {
  lua_setallocf(L, allocate_for_lua, NULL);
  __real_luaL_openlibs(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  luaL_newlib(
      L,
      ((const luaL_Reg[]){
          {"run", run}, {"reset", reset}, {"delayLink", delay_link}, {"driverCopies", driver_copies}, {NULL, NULL}}));
  lua_setfield(L, -2, "failing");
  lua_pop(L, 1);
}
