// Compiles and caches GL programs, and turns the driver's log into the user's own lines.
#include <ctype.h>
#include <string.h>

#include "base/cache.h"
#include "base/memory.h"
#include "base/progress.h"
#include "device/device.h"
#include "device/linked.h"
#include "device/shader_log.h"

enum { LOG_BYTES = 4096, ERRORS_SHOWN = 3 };

#define FRAGMENT_HEADING "\n// fragment stage\n"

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

// Mesa writes "0:101(7): error: ...", NVIDIA "0(120) : error C7011: ..." and others "ERROR: 0:101: ...".
// Returns the line's number, or 0, and moves `entry` on to the message.
static long parse_log_entry(const char **entry) {
  const char *at = *entry + (strncmp(*entry, "ERROR: ", 7) == 0 ? 7 : 0);
  if (!isdigit((unsigned char)at[0]) || (at[1] != ':' && at[1] != '(')) return 0;
  char *rest;
  long line = strtol(at + 2, &rest, 10);
  const char *message = strstr(rest, ": ");
  if (message) *entry = message + 2;
  return line;
}

static const LineOrigin *origin_of(const StageText *stage, long line) {
  for (int i = 0; i < COUNT_OF(stage->parts); i++) {
    const Source *source = stage->parts[i].source;
    long within = line - stage->parts[i].first_line;
    if (source && within >= 0 && within < source->origin_count && source->origins[within].where) {
      return &source->origins[within];
    }
  }
  return NULL;
}

static void describe_entry(Text *report, const StageText *stage, const char *entry, const char *label) {
  long line = parse_log_entry(&entry);
  const LineOrigin *origin = origin_of(stage, line);
  const char *quote = origin ? origin->quote : stage->text.data;
  for (long skipped = 1; !origin && quote && skipped < line; skipped++) {
    quote = strchr(quote, '\n');
    if (quote) quote++;
  }
  text_printf(report, "%s%s: GLSL %s", report->length ? "\n" : "", origin ? origin->where : label, entry);
  if (!quote || line == 0) return;
  quote += strspn(quote, " \t");
  text_printf(report, "\n    %.*s", (int)strcspn(quote, "\r\n"), quote);
}

static void report_log(const StageText *stages, int stage_count, char *log, const char *label) {
  const StageText *stage = stages;
  Text report = {0};
  int shown = 0;
  char *rest;
  for (char *entry = strtok_r(log, "\n", &rest); entry && shown < ERRORS_SHOWN; entry = strtok_r(NULL, "\n", &rest)) {
    const char *message = entry;
    parse_log_entry(&message);
    // NVIDIA finds some errors only when it links, and lists them under underlined headings.
    if (strcmp(entry, "Fragment info") == 0) stage = &stages[stage_count - 1];
    bool is_heading = *entry == '-' || strcmp(entry + strcspn(entry, " "), " info") == 0;
    if (is_heading || strncasecmp(message, "warning", 7) == 0) continue;
    describe_entry(&report, stage, entry, label);
    shown++;
  }
  if (shown == 0) text_printf(&report, "%s: the driver refused the shader and gave no reason", label);
  if (text_string(&report)) error_set("%s", text_string(&report));
  text_free(&report);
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
    report_log(stage, 1, log, label);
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
  report_log(stages, stage_count, log, label);
  return false;
}

bool shader_add_vertex_form(Shader *shader, const char *label) {
  StageText stage = {.type = GL_VERTEX_SHADER};
  const char *rest = strchr(strstr(shader->text, "#version"), '\n'), *end = strstr(rest, FRAGMENT_HEADING);
  text_append_bytes(&stage.text, shader->text, (size_t)(rest - shader->text));
  text_append(&stage.text, "\n#define GH_AS_VERTICES");
  text_append_bytes(&stage.text, rest, end ? (size_t)(end - rest) : strlen(rest));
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
    if (stage_count > 1) text_append(&whole, i == 0 ? "// vertex stage\n" : FRAGMENT_HEADING);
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
