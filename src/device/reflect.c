#include "device/reflect.h"

#include <string.h>

#include "device/linked.h"

static GLint property(GLuint program, GLenum interface, GLint index, GLenum name) {
  GLint value = 0;
  glGetProgramResourceiv(program, interface, (GLuint)index, 1, &name, 1, NULL, &value);
  return value;
}

static GLint resource_count(GLuint program, GLenum interface) {
  GLint count = 0;
  glGetProgramInterfaceiv(program, interface, GL_ACTIVE_RESOURCES, &count);
  return count;
}

// The name as the user would write it: an array's has no "[0]".
static char *resource_name(Program *program, GLenum interface, GLint index) {
  GLuint name = program->shader->name;
  GLint bytes = property(name, interface, index, GL_NAME_LENGTH);
  char *text = arena_allocate(&program->arena, (size_t)bytes + 1);
  if (!text) return NULL;
  glGetProgramResourceName(name, interface, (GLuint)index, bytes, NULL, text);
  size_t length = strlen(text);
  if (interface != GL_SHADER_STORAGE_BLOCK && length > 3 && strcmp(text + length - 3, "[0]") == 0)
    text[length - 3] = '\0';
  return text;
}

// Names the block's member, if it has just one: a variable, or an array of structs.
static bool reflect_member(Program *program, GLint block, Slot *slot) {
  GLuint name = program->shader->name;
  int fields = 0;
  for (GLint i = 0, count = resource_count(name, GL_BUFFER_VARIABLE); i < count; i++) {
    if (property(name, GL_BUFFER_VARIABLE, i, GL_BLOCK_INDEX) != block) continue;
    char *member = resource_name(program, GL_BUFFER_VARIABLE, i);
    if (!member) return false;
    size_t prefix = strlen(slot->name);
    if (strncmp(member, slot->name, prefix) == 0 && member[prefix] == '.') member += prefix + 1;
    bool is_field = strpbrk(member, "[.") != NULL;
    member[strcspn(member, "[.")] = '\0';
    if (fields++ == 0) slot->label = member;
    if (slot->label && strcmp(slot->label, member) != 0) slot->label = NULL;
    const UniformType *type = uniform_type_of((unsigned)property(name, GL_BUFFER_VARIABLE, i, GL_TYPE));
    bool is_plain = fields == 1 && !is_field && type;
    slot->glsl_type = is_plain ? type->glsl : NULL;
    slot->count = is_plain ? property(name, GL_BUFFER_VARIABLE, i, GL_ARRAY_STRIDE) : 0;
  }
  return true;
}

static bool reflect_block(Program *program, GLint index) {
  char *name = resource_name(program, GL_SHADER_STORAGE_BLOCK, index);
  if (!name) return false;
  glShaderStorageBlockBinding(program->shader->name, (GLuint)index, (GLuint)index);
  if (strcmp(name, "gh_faults") == 0) {
    program->fault_unit = index;
    return true;
  }
  Binding *binding = &program->bindings[program->slot_count++];
  *binding = (Binding){.slot = {.name = name, .kind = SLOT_WRITE}, .route = ROUTE_BLOCK, .unit = index};
  return reflect_member(program, index, &binding->slot);
}

static bool reflect_uniform(Program *program, GLint index) {
  GLuint shader = program->shader->name;
  char *name = resource_name(program, GL_UNIFORM, index);
  if (!name) return false;
  if (strncmp(name, "gh_", 3) == 0 || strncmp(name, "gl_", 3) == 0) return true;
  const UniformType *type = uniform_type_of((unsigned)property(shader, GL_UNIFORM, index, GL_TYPE));
  if (!type || property(shader, GL_UNIFORM, index, GL_BLOCK_INDEX) != -1) {
    return fail("%s: the uniform '%s' cannot be set: use numbers, vectors, mat3, mat4 or a buffer block, "
                "not samplers, images or uniform blocks",
                program->label, name);
  }
  GLint count = property(shader, GL_UNIFORM, index, GL_ARRAY_SIZE);
  // The driver counts up to the last element in use, so an array may have one; only its name's "[0]" tells.
  bool is_array = count > 1 || property(shader, GL_UNIFORM, index, GL_NAME_LENGTH) > (GLint)strlen(name) + 1;
  program->bindings[program->slot_count++].slot =
      (Slot){.name = name, .glsl_type = type->glsl, .count = is_array ? count : 0};
  return true;
}

bool slots_reflect(Program *program) {
  GLint blocks = resource_count(program->shader->name, GL_SHADER_STORAGE_BLOCK);
  GLint uniforms = resource_count(program->shader->name, GL_UNIFORM);
  if (blocks > MAX_UNITS) return fail("%s has %d buffer blocks: the limit is %d", program->label, blocks, MAX_UNITS);
  program->bindings = arena_allocate(&program->arena, (size_t)(blocks + uniforms + BUILTIN_COUNT) * sizeof(Binding));
  if (!program->bindings) return false;
  program->fault_unit = -1;
  for (GLint i = 0; i < blocks; i++) {
    if (!reflect_block(program, i)) return false;
  }
  for (GLint i = 0; i < uniforms; i++) {
    if (!reflect_uniform(program, i)) return false;
  }
  return true;
}
