// Carries a call's captured values to a program's slots, and what the kernel left back to Lua.
#pragma once

#include "kernel/kernel.h"

// Uploads lists, and takes a seed, a log and tags if they are needed. The buffers go when the binding returns.
void kernel_prepare(lua_State *L, KernelCall *call);
void kernel_apply(lua_State *L, const KernelCall *call, Program *program, int first_slot);
// A prepared call as the library takes it.
typedef struct {
  UserCode user;
  lua_State *L;
  const KernelCall *call;
} KernelCode;
KernelCode kernel_code(lua_State *L, const KernelCall *call);
// After a run, which went well or has left a message: prints the log, raises any failure, and copies lists back.
void kernel_finish(lua_State *L, const KernelCall *call, bool ok);
