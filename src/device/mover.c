#include "device/mover.h"

#include <sys/param.h>

#include "base/embedded.h"
#include "base/shape.h"
#include "device/info.h"
#include "device/shader.h"

// A part's groups stay within the least limit that a driver may have.
enum { QUAD = 16, GROUP_SIZE = 256, PART_BYTES = 128 << 20 };
// As in shaders/move.glsl.
enum { SOURCE_UNIT, TARGET_UNIT };
enum { SPAN, REPEATS, PATTERN };

static bool use_shader(void) {
  static Shader *shader;
  if (!shader) {
    StageText stage = {.type = GL_COMPUTE_SHADER};
    text_printf(&stage.text, "#version 430\n#define GROUP_SIZE %d\n#define PATTERN_QUADS %d\n%s", GROUP_SIZE,
                ELEMENT_MAX_BYTES, embedded_text("shaders/move.glsl"));
    // It is part of a transfer, so scripts count the same compiles and dispatches on every device.
    int64_t compiles = device_counters.compiles;
    shader = shader_acquire(&stage, 1, "a copy");
    device_counters.compiles = compiles;
    text_free(&stage.text);
  }
  if (shader) gl_use_program(shader->name);
  return shader != NULL;
}

// Binds the quads that hold these bytes, and returns where they start in the binding.
static GLint bind_span(Storage *storage, int unit, size_t offset, size_t bytes) {
  size_t lead = offset % (size_t)MAX(device_info()->range_alignment, QUAD);
  storage_bind_block(storage, unit, offset - lead, roundup(lead + bytes, QUAD));
  return (GLint)lead;
}

// `period` is the pattern's length in quads, or 0 to copy.
static void move(Storage *to, size_t to_offset, Storage *from, size_t from_offset, size_t bytes, int period) {
  BlockBinding borrowed[] = {storage_bound_block(SOURCE_UNIT), storage_bound_block(TARGET_UNIT)};
  size_t most = (size_t)MIN(device_info()->storage_block_bytes / 2, PART_BYTES);
  for (size_t done = 0; done < bytes; done += most) {
    GLint part = (GLint)MIN(bytes - done, most);
    barrier_before_dispatch();
    barrier_before(&from->usage, false);
    barrier_before(&to->usage, true);
    barrier_note(&from->usage, false);
    barrier_note(&to->usage, true);
    GLint source = bind_span(from, SOURCE_UNIT, from_offset + done, (size_t)part);
    GLint target = bind_span(to, TARGET_UNIT, to_offset + done, (size_t)part);
    glUniform4i(SPAN, target, target + part, source, source + part);
    glUniform2i(REPEATS, period, period ? (GLint)((to_offset + done - (size_t)target) / QUAD % (size_t)period) : 0);
    glDispatchCompute((GLuint)divide_rounding_up(target % QUAD + part, (int64_t)QUAD * GROUP_SIZE), 1, 1);
  }
  storage_restore_block(SOURCE_UNIT, borrowed[SOURCE_UNIT]);
  storage_restore_block(TARGET_UNIT, borrowed[TARGET_UNIT]);
}

bool mover_copy(Storage *to, size_t to_offset, Storage *from, size_t from_offset, size_t bytes) {
  if (!use_shader()) return false;
  move(to, to_offset, from, from_offset, bytes, 0);
  return true;
}

bool mover_fill(Storage *to, size_t bytes, const void *pattern, int pattern_bytes) {
  if (!use_shader()) return false;
  int period = 1;
  while (period * QUAD % pattern_bytes != 0) period++;
  GLuint quads[ELEMENT_MAX_BYTES][4];
  for (int i = 0; i < period * QUAD; i++) ((char *)quads)[i] = ((const char *)pattern)[i % pattern_bytes];
  glUniform4uiv(PATTERN, period, quads[0]);
  move(to, 0, to, 0, bytes, period);
  return true;
}
