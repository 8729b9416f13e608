// Compiles a user's Lua functions into GLSL functions for a library program to call.
#pragma once

#include <lua.h>

#include "ops/user_code.h"

enum { FUNCTION_MAX_COUNT = 3, FUNCTION_MAX_PARAMETERS = 2 };

// Becomes `RESULT name(PARAMETERS)`, each type as its `glsl`. A value that does not fit `result` is a fault at the
// user's line. TYPE_BOOL as a result takes Lua's truth: everything but false and nil.
typedef struct {
  int index; // of the function on the stack
  const char *name;
  const ElementType *result;
  const ElementType *parameters[FUNCTION_MAX_PARAMETERS]; // unused ones are NULL
  bool may_draw; // random numbers; its caller then runs `GH_START_DRAWS(index)` before each call
  // It follows a semiring's add and mul, and is from lua/gpuhost/scout.lua. Their sums are then ints if they fit.
  bool is_scout;
} FunctionRequest;

// Reads the captured values, and translates only if no earlier translation fits. Raises on failure.
// It leaves values on the stack that keep the result alive: leave them in place until the binding returns,
// and push the binding's results above them.
const UserCode *kernel_functions_compile(lua_State *L, const FunctionRequest *requests, int count);

// The type of the sums, for functions that were compiled with a scout.
const ElementType *kernel_functions_sum(const UserCode *code);
