// Arithmetic on what the host knows, as lua/gpuhost/compiler/host.lua planned it.
#pragma once

#include "kernel/kernel.h"

// Works out the kernel's `known` numbers. False if a guard fails.
bool kernel_evaluate(lua_State *L, const KernelCall *call);
