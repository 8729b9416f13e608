#pragma once

#include <lua.h>

// Adds gpu.assertClose to the table on top of the stack, and native.difference, which returns its message or nil.
void bind_open_assert_close(lua_State *L);
