// Buffers of records. Each field is a buffer of its own, and lua/gpuhost/records.lua makes them act as one.
#pragma once

#include "values/bind.h"

bool records_test(lua_State *L, int index);
// Pushes the list of a buffer of records' names, in order.
void records_push_names(lua_State *L, int index);
// Replaces the `count` buffers on top of the stack by the buffer of records that has them as fields, with these names.
int records_from_fields(lua_State *L, int names, int count);
// If the value on top of the stack is a buffer of records or a table of named types, replaces it by a list of its
// fields, in the order of their names.
void records_to_list(lua_State *L);
// Whether the kernel at `anchor` returns a record. Raises unless the options `out` and `type` agree with it.
bool records_are_returned(lua_State *L, int anchor, int options);
// Replaces the `count` results on top of the stack by the buffer of records whose fields they are.
int records_from_results(lua_State *L, int anchor, int options, int count);
