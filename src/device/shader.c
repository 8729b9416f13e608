#include "device/shader.h"

#include <string.h>

#include "base/cache.h"
#include "base/memory.h"
#include "base/progress.h"
#include "device/info.h"
#include "device/shader_log.h"

enum { LOG_BYTES = 4096 };

static const char *const stage_headings[] = {"// vertex stage\n", "\n// fragment stage\n"};

static Cache shaders = {.release = shader_release};

void shader_release(void *shader) {
  Shader *self = shader;
  if (!self || --self->references > 0) return;
  shader_release(self->as_vertices);
  glDeleteProgram(self->name);
  free(self->text);
  free(self->locations);
  free(self->uploaded);
  free(self);
}

static bool attach(GLuint program, const StageText *stage, const char *label) {
  GLuint shader = glCreateShader(stage->type);
  glShaderSource(shader, 1, (const char *const *)&stage->text.data, NULL);
  glCompileShader(shader);
  GLint compiled = GL_FALSE;
  glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
  if (compiled) {
    glAttachShader(program, shader);
  } else {
    char log[LOG_BYTES] = "";
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    stages_report_log(stage, 1, log, label);
  }
  glDeleteShader(shader);
  return compiled;
}

static bool link_stages(GLuint program, const StageText *stages, int stage_count, const char *label) {
  bool compiled = true;
  GLint linked = GL_FALSE;
  progress_wait_begin(label, "still compiling");
  for (int i = 0; compiled && i < stage_count; i++) compiled = attach(program, &stages[i], label);
  if (compiled) {
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
  }
  progress_wait_end();
  if (linked || !compiled) return linked;
  char log[LOG_BYTES] = "";
  glGetProgramInfoLog(program, sizeof log, NULL, log);
  stages_report_log(stages, stage_count, log, label);
  return false;
}

bool shader_add_vertex_form(Shader *shader, const char *label) {
  StageText stage = {.type = GL_VERTEX_SHADER};
  const char *rest = strchr(shader->text + shader->first_stage_start, '\n'); // after the #version
  text_append_bytes(&stage.text, shader->text, (size_t)(rest - shader->text));
  text_append(&stage.text, "\n#define GH_AS_VERTICES");
  text_append_bytes(&stage.text, rest, (size_t)(shader->text + shader->first_stage_end - rest));
  Shader *form = text_string(&stage.text) ? memory_zeroed(sizeof *form) : NULL;
  if (form) *form = (Shader){.references = 1, .name = glCreateProgram()};
  if (form && link_stages(form->name, &stage, 1, label)) {
    shader->as_vertices = form;
  } else {
    shader_release(form);
  }
  text_free(&stage.text);
  return shader->as_vertices != NULL;
}

// The cache holds the reference.
static Shader *compile(const StageText *stages, int stage_count, const char *label, const Text *whole) {
  Shader *shader = memory_zeroed(sizeof *shader);
  if (!shader) return NULL;
  *shader = (Shader){.references = 1, .name = glCreateProgram(), .text = memory_duplicate_string(whole->data)};
  shader->first_stage_start = stage_count > 1 ? strlen(stage_headings[0]) : 0;
  shader->first_stage_end = shader->first_stage_start + stages[0].text.length;
  device_counters.compiles++;
  shader_log_begin(label, whole->data);
  bool is_linked = shader->text && link_stages(shader->name, stages, stage_count, label);
  shader_log_end(is_linked);
  if (!is_linked) {
    shader_release(shader);
    return NULL;
  }
  return cache_add(&shaders, whole->data, whole->length, shader) ? shader : NULL;
}

Shader *shader_acquire(const StageText *stages, int stage_count, const char *label) {
  Text whole = {0};
  for (int i = 0; i < stage_count; i++) {
    if (stage_count > 1) text_append(&whole, stage_headings[i > 0]);
    text_append_bytes(&whole, stages[i].text.data, stages[i].text.length);
    whole.failed |= stages[i].text.failed;
  }
  Shader *shader = NULL;
  if (text_string(&whole)) {
    shader = cache_find(&shaders, whole.data, whole.length);
    if (!shader) shader = compile(stages, stage_count, label, &whole);
  }
  text_free(&whole);
  if (shader) shader->references++;
  return shader;
}
