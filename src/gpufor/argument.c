#include "gpufor/argument.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/memory.h"

Argument *argument_create(const Declaration *declaration) {
  Argument *argument = memory_zeroed(sizeof *argument + declaration_value_bytes(declaration));
  if (argument) *argument = (Argument){.declared = *declaration, .references = 1, .value = argument + 1};
  return argument;
}

Argument *argument_retain(Argument *argument) {
  argument->references++;
  return argument;
}

void argument_release(Argument *argument) {
  while (argument && --argument->references == 0) {
    Argument *successor = argument->successor;
    buffer_release(argument->buffer);
    buffer_release(argument->doubles);
    free(argument);
    argument = successor;
  }
}

void argument_set_buffer(Argument *argument, Buffer *buffer) {
  if (buffer) buffer_retain(buffer);
  buffer_release(argument->buffer);
  buffer_release(argument->doubles);
  argument->buffer = buffer;
  argument->doubles = NULL;
  argument->is_set = buffer != NULL;
  argument->follows_canvas = false;
  argument->sized_by = NULL;
  argument->index_limit = -1;
}

bool argument_check(const Argument *argument) {
  const char *name = argument->declared.name;
  if (!argument->is_set) return fail("the argument '%s' is not set: give it a value in the map or with setArg", name);
  const Buffer *given = argument->doubles ? argument->doubles : argument->buffer;
  return !given || buffer_check(given) || fail("the buffer of the argument '%s' was released", name);
}

bool argument_measure_indices(Argument *argument) {
  Buffer *buffer = argument->buffer;
  if (argument->index_limit >= 0 && argument->index_version == buffer->version) return true;
  const int32_t *indices = buffer_read(buffer);
  if (!indices) return false;
  int64_t limit = 0;
  for (int64_t i = 0; i < buffer->size; i++) {
    if (indices[i] < 0) {
      return fail("indices[%lld] is out of range: an index goes from 0 to %d", (long long)i + 1, INT32_MAX);
    }
    limit = MAX(limit, (int64_t)indices[i] + 1);
  }
  argument->index_limit = limit;
  argument->index_version = buffer->version;
  return true;
}
