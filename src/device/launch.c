#include "device/launch.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "device/linked.h"
#include "device/program.h"
#include "device/route.h"
#include "device/storage.h"
#include "device/target.h"
#include "device/trace.h"

static bool upload_uniforms(const Program *program, Shader *shader) {
  int count = program->slot_count + BUILTIN_COUNT;
  bool is_first = !shader->locations;
  if (is_first) {
    if (!shader->uploaded) shader->uploaded = memory_zeroed(program->value_bytes);
    shader->locations = shader->uploaded ? memory_zeroed((size_t)count * sizeof(GLint)) : NULL;
    if (!shader->locations) return false;
  }
  for (int i = 0; i < count; i++) {
    const Binding *binding = &program->bindings[i];
    if (binding->route != ROUTE_UNIFORM) continue;
    if (is_first) shader->locations[i] = glGetUniformLocation(shader->name, binding->carrier.name);
    const char *value = program->values + binding->value_offset;
    char *uploaded = shader->uploaded + binding->value_offset;
    if (shader->locations[i] < 0 || (!is_first && memcmp(uploaded, value, binding->value_bytes) == 0)) continue;
    uniform_upload(binding->uniform, shader->locations[i], MAX(binding->slot.count, 1), value);
    memcpy(uploaded, value, binding->value_bytes);
  }
  return true;
}

static void bind_attribute(const Binding *binding, const Storage *storage) {
  const ElementType *type = binding->slot.type;
  glBindBuffer(GL_ARRAY_BUFFER, storage->name);
  if (type->whole) {
    glVertexAttribIPointer(binding->unit, 1, type == TYPE_INT ? GL_INT : GL_UNSIGNED_INT, 0, NULL);
  } else {
    glVertexAttribPointer(binding->unit, type->components, GL_FLOAT, GL_FALSE, 0, NULL);
  }
}

static bool bind_buffer(const Program *program, const Binding *binding, int64_t first_cell, int64_t cell_count) {
  const Slot *slot = &binding->slot;
  Storage *storage = binding->buffer->storage;
  if (binding->route == ROUTE_ATTRIBUTE) {
    bind_attribute(binding, storage);
    return true;
  }
  int64_t offset = binding->first * binding->buffer->type->bytes, bytes = binding_bytes(binding);
  if (slot_is_cell(slot)) {
    offset += first_cell * slot->type->bytes;
    bytes = cell_count * slot->type->bytes;
  }
  if (bytes > binding_reach(binding)) {
    return fail("%s: the buffer%s%s%s holds %" PRId64 " bytes, and this device's limit is %" PRId64 " (%d MiB)",
                program->label, slot->label ? " '" : "", slot->label ? slot->label : "", slot->label ? "'" : "", bytes,
                binding_reach(binding), (int)(binding_reach(binding) >> 20));
  }
  // A whole shader may ask an array for its length; other programs move the last elements as a full vector.
  int64_t grain = program->kind == PROGRAM_WHOLE ? 4 : STORAGE_GRAIN;
  if (slot_is_cell(slot)) bytes = roundup(cell_count, program->cell_width) * slot->type->bytes;
  size_t extent = bytes ? (size_t)roundup(bytes, grain) : program->kind == PROGRAM_WHOLE ? 1 : STORAGE_GRAIN;
  extent = MIN(extent, storage->capacity - (size_t)offset);
  if (binding->route == ROUTE_TEXTURE) {
    return storage_bind_texture(storage, binding->unit, binding->texture_format, (size_t)offset, extent);
  }
  size_t page_bytes = binding->form.pages > 1 ? (size_t)slot_page_bytes(&binding->carrier) : extent;
  for (int page = 0; page < MAX(binding->form.pages, 1); page++) {
    size_t before = (size_t)page * page_bytes;
    storage_bind_block(storage, binding->unit + page, (size_t)offset + before, MIN(extent - before, page_bytes));
  }
  return true;
}

bool program_prepare(Program *program, Shader *shader, int64_t first_cell, int64_t cell_count) {
  if (!trace_run(program)) return false;
  const Binding *end = program->bindings + program->slot_count;
  for (const Binding *binding = program->bindings; binding < end; binding++) {
    if (!binding_has_buffer(binding)) continue;
    Storage *storage = buffer_storage(binding->buffer, slot_is_written(&binding->slot));
    if (!storage) return binding->slot.label ? fail("the buffer '%s' was released", binding->slot.label) : false;
    barrier_before(&storage->usage, slot_is_written(&binding->slot));
    if (!bind_buffer(program, binding, first_cell, cell_count)) return false;
  }
  for (const Binding *binding = program->bindings; binding < end; binding++) {
    if (binding_has_buffer(binding)) barrier_note(&binding->buffer->storage->usage, slot_is_written(&binding->slot));
  }
  if (program->fault_unit >= 0) trace_bind_faults(program);
  gl_use_program(shader->name);
  return upload_uniforms(program, shader);
}

void program_enable_attributes(const Program *program) {
  static int enabled;
  int count = 0;
  for (int i = 0; i < program->slot_count; i++) count += program->bindings[i].route == ROUTE_ATTRIBUTE;
  while (enabled < count) glEnableVertexAttribArray(enabled++);
  while (enabled > count) glDisableVertexAttribArray(--enabled);
}

void draw_invocations(const Program *program, int64_t count) {
  target_bind_nothing();
  program_enable_attributes(program);
  glDrawArrays(GL_POINTS, 0, (GLsizei)count);
}
