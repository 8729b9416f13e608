// The prompt's input, for lua/gpuhost/repl.lua.
#include "platform/editor.h"
#include "command/openers.h"
#include "values/bind.h"

enum { PROMPT = 1, WAIT, COMPLETE };

// No error may jump through libedit. The result stays on the stack until the next call.
static const char *call_hook(lua_State *L, int hook, const char *argument) {
  lua_settop(L, COMPLETE);
  lua_pushvalue(L, hook);
  lua_pushstring(L, argument);
  return lua_pcall(L, 1, 1, 0) == LUA_OK ? lua_tostring(L, -1) : "";
}

static bool wait_hook(void *L) { return call_hook(L, WAIT, NULL) != NULL; }

static const char *complete_hook(void *L, const char *before) { return call_hook(L, COMPLETE, before); }

// native.openEditor(historyPath, io.stdout, io.stderr)
static int native_open_editor(lua_State *L) {
  luaL_Stream *output = luaL_checkudata(L, 2, LUA_FILEHANDLE), *errors = luaL_checkudata(L, 3, LUA_FILEHANDLE);
  bind_ensure(L, editor_open(luaL_optstring(L, 1, NULL)));
  output->f = stdout;
  errors->f = stderr;
  return 0;
}

// native.editLine(prompt, wait, complete): the line, false if it was cancelled, or nil at the end of input.
// `wait` returns nil or "cancel".
static int native_edit_line(lua_State *L) {
  bool cancelled = false;
  const char *line = editor_read(luaL_checkstring(L, PROMPT), &(EditorHooks){wait_hook, complete_hook, L}, &cancelled);
  if (cancelled) {
    lua_pushboolean(L, false);
  } else {
    lua_pushstring(L, line);
  }
  return 1;
}

static int native_remember(lua_State *L) {
  editor_remember(luaL_checkstring(L, 1));
  return 0;
}

void bind_open_editor(lua_State *L) {
  static const luaL_Reg native[] = {
      {"openEditor", native_open_editor}, {"editLine", native_edit_line}, {"remember", native_remember}, {NULL, NULL}};
  luaL_setfuncs(L, native, 0);
}
