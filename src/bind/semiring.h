// gpu.matmul's option `semiring`.
#pragma once

#include "ops/matmul.h"
#include "values/bind.h"

// Settles the product's types, and compiles a user's functions. What it pushes must stay until the product has run.
void bind_check_arithmetic(lua_State *L, int options, Product *product);
