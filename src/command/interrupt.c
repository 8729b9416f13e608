// Ctrl-C. It reaches whichever coroutine is running, and only native.protect can catch it.
#include <signal.h>

#include "base/memory.h"
#include "command/openers.h"
#include "device/device.h"
#include "device/dispatch.h"
#include "platform/wake.h"
#include "values/bind.h"

static lua_State *volatile running;
static volatile sig_atomic_t presses; // that nothing has answered yet
static volatile sig_atomic_t presses_to_raise, presses_to_kill;
static bool is_unwinding;
static lua_CFunction catchers[3];

static bool is_due(void) { return presses_to_raise && presses >= presses_to_raise; }

static bool is_catcher(lua_State *L, lua_Debug *frame) {
  lua_getinfo(L, "f", frame);
  lua_CFunction function = lua_tocfunction(L, -1);
  lua_pop(L, 1);
  for (int i = 0; i < COUNT_OF(catchers); i++) {
    if (function == catchers[i]) return true;
  }
  return false;
}

// While the error unwinds, __close handlers run as usual, and it is raised again wherever something caught it.
static void hook(lua_State *L, lua_Debug *frame) {
  if (!is_due()) {
    if (!is_unwinding) lua_sethook(L, NULL, 0, 0);
    if (!is_unwinding || frame->event != LUA_HOOKRET || !is_catcher(L, frame)) return;
  }
  presses = device_is_interrupted = device_stops_long_runs = 0;
  is_unwinding = true;
  lua_sethook(L, hook, LUA_MASKRET, 0);
  bind_error(L, "interrupted!");
}

static void arm(void) {
  // NOLINTNEXTLINE(bugprone-signal-handler): lua_sethook is made for this
  if (is_due() || is_unwinding)
    lua_sethook(running, hook, LUA_MASKRET | (is_due() ? LUA_MASKCALL | LUA_MASKCOUNT : 0), 1);
}

static void on_interrupt(int number) {
  if (++presses >= presses_to_kill) { // stuck in a driver or a library
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(number);
  }
  // One press lets a short call finish, so that no buffer is left half written. Another stops any.
  device_stops_long_runs = is_due();
  device_is_interrupted = presses_to_raise && presses > presses_to_raise;
  arm();
  wake_signal();
}

// The linker sends the coroutine library's calls here (--wrap).
// NOLINTBEGIN(bugprone-reserved-identifier)
int __real_lua_resume(lua_State *L, lua_State *from, int arguments, int *results);
int __wrap_lua_resume(lua_State *L, lua_State *from, int arguments, int *results);

int __wrap_lua_resume(lua_State *L, lua_State *from, int arguments, int *results) {
  lua_State *resumer = running;
  running = L;
  int status = __real_lua_resume(L, from, arguments, results);
  running = resumer;
  arm();
  return status;
}
// NOLINTEND(bugprone-reserved-identifier)

// native.protect(body, handler [, presses]): as xpcall, and the given press of Ctrl-C (the first) ends `body`.
// Returns true, or false, the handler's result and whether it was Ctrl-C.
static int native_protect(lua_State *L) {
  int outer = presses_to_raise;
  presses_to_raise = (int)luaL_optinteger(L, 3, 1);
  lua_settop(L, 2);
  lua_pushvalue(L, 1);
  arm();
  bool ok = lua_pcall(L, 0, 0, 2) == LUA_OK, interrupted = is_unwinding;
  presses_to_raise = outer;
  is_unwinding = false;
  lua_pushboolean(L, ok);
  if (ok) return 1;
  lua_insert(L, -2);
  lua_pushboolean(L, interrupted);
  return 3;
}

// native.catchInterrupts(presses): that many unanswered presses end the process.
static int native_catch_interrupts(lua_State *L) {
  presses_to_kill = (int)luaL_checkinteger(L, 1);
  bind_ensure(L, wake_open());
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
  return 0;
}

// native.takeInterrupt(): answers a press that raised no error.
static int native_take_interrupt(lua_State *L) {
  lua_pushboolean(L, presses > 0);
  presses = device_is_interrupted = device_stops_long_runs = 0;
  return 1;
}

void bind_open_interrupt(lua_State *L) {
  static const luaL_Reg native[] = {{"protect", native_protect},
                                    {"catchInterrupts", native_catch_interrupts},
                                    {"takeInterrupt", native_take_interrupt},
                                    {NULL, NULL}};
  luaL_setfuncs(L, native, 0);
  running = L;
  int top = lua_gettop(L);
  lua_getglobal(L, "coroutine");
  lua_getfield(L, -1, "resume");
  lua_getglobal(L, "pcall");
  lua_getglobal(L, "xpcall");
  for (int i = 0; i < COUNT_OF(catchers); i++) catchers[i] = lua_tocfunction(L, -1 - i);
  lua_settop(L, top);
}
