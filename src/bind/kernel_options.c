#include "bind/kernel_options.h"

#include <stdio.h>

#include "bind/records.h"

void kernel_read_real(lua_State *L, KernelCall *call) {
  if (!option_push(L, call->options, "precision")) return;
  call->key.is_double = bind_check_choice(L, -1, "precision", (const char *const[]){"float", "double", NULL});
  lua_pop(L, 1);
}

void kernel_read_precision(lua_State *L, KernelCall *call) {
  enum { MAX_DEPTH = 4096 };
  int64_t depth = option_count(L, call->options, "depth", -1);
  if (depth == 0 || depth > MAX_DEPTH) bind_error(L, "the option 'depth' must be from 1 to %d", MAX_DEPTH);
  call->key.depth = depth < 0 ? 0 : depth;
  kernel_read_real(L, call);
}

void kernel_view_source(lua_State *L, const KernelCall *call, const Program *program) {
  if (option_boolean(L, call->options, "viewSource", false) && program) fputs(program_glsl(program), stdout);
}

int kernel_push_items(lua_State *L, int options, const char *name) {
  if (!option_push(L, options, name)) return 0;
  records_to_list(L);
  if (!lua_istable(L, -1)) return 1;
  int list = lua_gettop(L);
  size_t count = lua_rawlen(L, list);
  if (count < 1 || count > KERNEL_MAX_RESULTS) {
    bind_error(L, "the option '%s' lists %zu items, and a kernel has 1 to %d results", name, count, KERNEL_MAX_RESULTS);
  }
  for (int i = 1; i <= (int)count; i++) lua_rawgeti(L, list, i);
  lua_remove(L, list);
  return (int)count;
}
