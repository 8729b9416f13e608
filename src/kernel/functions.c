#include "kernel/functions.h"

#include <stddef.h>
#include <string.h>

#include "base/hash.h"
#include "kernel/cache.h"
#include "kernel/slots.h"

typedef struct {
  KernelCode code;
  KernelCall call;
  Captured captured[];
} CompiledCall;

const UserCode *kernel_functions_compile(lua_State *L, const FunctionRequest *requests, int count) {
  Captured captured[KERNEL_MAX_INPUTS];
  KernelCall call = {
      .title = "the function", .key.mode = MODE_FUNCTIONS, .argument_count = count, .functions = requests};
  for (int i = 0; i < count; i++) {
    const FunctionRequest *request = &requests[i];
    call.arguments[i] = lua_absindex(L, request->index);
    bind_check_function(L, request->index, "this call");
    const ElementType *types[] = {request->result, request->parameters[0], request->parameters[1]};
    call.key.functions =
        hash_bytes(hash_bytes(call.key.functions, types, sizeof types), request->name, strlen(request->name));
  }
  kernel_select(L, &call, captured);
  kernel_prepare(L, &call);
  const Kernel *kernel = call.kernel;
  size_t bytes = (size_t)kernel->input_count * sizeof *captured;
  CompiledCall *compiled = lua_newuserdatauv(L, sizeof *compiled + bytes, 0);
  compiled->call = call;
  compiled->code = kernel_code(L, &compiled->call);
  compiled->call.captured = memcpy(compiled->captured, captured, bytes);
  bind_reserve(L, LUA_MINSTACK);
  return &compiled->code.user;
}

const ElementType *kernel_functions_sum(const UserCode *code) {
  const CompiledCall *compiled = (const CompiledCall *)((const char *)code - offsetof(CompiledCall, code.user));
  return compiled->call.kernel->results[0];
}
