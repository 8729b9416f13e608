#include "bind/openers.h"
#include "values/bind.h"
#include "values/loader.h"

// native.checkShape(shape): always a list.
static int native_check_shape(lua_State *L) {
  bind_push_shape(L, bind_check_shape(L, 1));
  return 1;
}

// native.checkType(name): the element type's own name.
static int native_check_type(lua_State *L) {
  bind_check_string(L, 1, "an element type");
  lua_pushstring(L, bind_check_type(L, 1, NULL)->name);
  return 1;
}

void bind_open_checking(lua_State *L) {
  static const char *const plain[] = {"array", "shared", "barrier", "localIndex", "groupIndex", "atomicAdd", NULL};
  for (const char *const *name = plain; *name; name++) loader_set_lazy(L, *name, "gpuhost.checking.builtins");
  loader_set_lazy(L, "verify", "gpuhost.checking.verify");
  loader_set_lazy(L, "trace", "gpuhost.checking.trace");
  loader_require(L, "gpuhost.native");
  luaL_setfuncs(L, (const luaL_Reg[]){{"checkShape", native_check_shape}, {"checkType", native_check_type}, {0}}, 0);
  lua_pop(L, 1);
}
