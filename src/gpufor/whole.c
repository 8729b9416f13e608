#include "gpufor/whole.h"

#include <string.h>

#include "device/device.h"
#include "gpufor/loop_exits.h"
#include "gpufor/nesting.h"
#include "gpufor/translate.h"
#include "gpufor/words.h"

// The device puts a line of its own after #version, so that line is lifted out.
static const char *lift_version(char *text, Arena *arena) {
  char *line = text + strspn(text, " \t\n");
  if (*line != '#' || strncmp(line + 1 + strspn(line + 1, " \t"), "version", 7) != 0) return NULL;
  size_t length = strcspn(line, "\n");
  const char *version = arena_printf(arena, "%.*s", (int)length, line);
  memset(line, ' ', length);
  return version;
}

// Mesa follows an expression by recursion, and overflows the stack on a long one.
static bool check_expressions(const char *text) {
  enum { MOST_SIGNS = 10000 };
  for (int signs = 0; *text; text++) {
    signs = strchr(";,{}", *text) ? 0 : signs + (strchr("+-*/%&|^<>=!?.[(", *text) != NULL);
    if (signs > MOST_SIGNS)
      return fail("an expression is too long: the limit is %d operators and brackets", MOST_SIGNS);
  }
  return true;
}

// Macros can hide nesting and long expressions.
static bool check_expanded(const Passage *passage, const char *label) {
  Translation translation;
  Source expanded = {0};
  bool ok = translate_preview(&translation, passage, &expanded) && check_expressions(expanded.text) &&
            nesting_check(&expanded, label);
  arena_free(&translation.arena);
  return ok;
}

static bool check_structure(const Passage *passage, const Source *source, const char *label) {
  if (!check_expressions(source->text) || !device_open()) return false;
  bool expands = device_info()->limits_nesting && word_occurs("define", source->text);
  return expands ? check_expanded(passage, label) : nesting_check(source, label);
}

Program *whole_shader_create(const Passage *passage, const char *label) {
  Arena arena = {0};
  ProgramDesc desc = {.kind = PROGRAM_WHOLE, .label = label};
  Source *source = &desc.user.source;
  char *text = passage_clean(passage, &arena);
  source->text = text;
  source->origins = passage_origins(passage, &arena, &source->origin_count);
  if (text) {
    desc.version = lift_version(text, &arena);
    source->loops = word_occurs("for", text) || word_occurs("while", text);
  }
  bool is_sound = text && !arena.failed && check_structure(passage, source, label) &&
                  (!device_info()->caps_loops || loop_exits_add(source, "int(gl_NumWorkGroups.x)", label, &arena));
  Program *program = is_sound ? program_create(&desc) : NULL;
  arena_free(&arena);
  return program;
}

bool whole_shader_check_buffer(const Slot *block, const Buffer *buffer) {
  if (!block->glsl_type) return true;
  const UniformType *member = uniform_type_named(block->glsl_type);
  const ElementType *element = buffer->type;
  const char *name = block->label ? block->label : block->name;
  int scalar_bytes = element->bytes / element->components;
  bool same_scalars = element->whole ? member->scalar->whole && (member->scalar->bytes == 8) == (scalar_bytes == 8)
                                     : member->scalar->scalar == element->scalar;
  // A device without 64-bit integers reaches a long as two uints.
  if (!same_scalars && !(member->scalar == TYPE_UINT && scalar_bytes == 8 && element->whole)) {
    return fail("the shader declares '%s' as %s, but the buffer holds %s", name, member->glsl, element->name);
  }
  bool is_packed = block->count == 0 || block->count == (int)uniform_bytes(member) || block->count == element->bytes;
  return is_packed ||
         fail("the elements of '%s' lie %d bytes apart in the shader, but the %s buffer is packed: declare the block "
              "layout(std430), and use float or vec4 in place of vec3",
              name, block->count, element->name);
}
