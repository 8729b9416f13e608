// Reads the plan that lua/gpuhost/compiler/plan.lua makes, and creates its program.
#pragma once

#include "kernel/kernel.h"

extern const char *const mode_names[];

// The slots that shaders/stage_*.glsl use. The kernel's follow them.
enum { DRAW_CAMERA, DRAW_TINT, DRAW_OWN_SLOTS };

// Pushes the kernel for the plan on top of the stack.
Kernel *kernel_from_plan(lua_State *L);
void kernel_open_plans(lua_State *L);
