// Arithmetic on whole buffers. Each operation is a kernel whose operands are the call's own arguments.
#pragma once

#include "kernel/kernel.h"

// Takes the first `argument_count` values on the stack as operands, and broadcasts them to the call's
// shape.
void kernel_read_operands(lua_State *L, KernelCall *call);
