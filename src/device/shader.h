// Compiles and caches GL programs.
#pragma once

#include "device/stage_text.h"

// A linked GL program, shared by every Program of the same text.
typedef struct Shader {
  int references;
  GLuint name;
  char *text;
  size_t first_stage_start, first_stage_end; // in `text`
  GLint *locations;                          // by slot; NULL until the first run
  char *uploaded;                            // the uniform values that GL holds
  int short_runs;                            // that were dispatched, for want of `as_vertices`
  struct Shader *as_vertices;                // a vertex stage alone: the same cells, or the points' footprints; or NULL
} Shader;

Shader *shader_acquire(const StageText *stages, int stage_count, const char *label);
void shader_release(void *shader);
// Compiles `as_vertices`: the first stage's text, with GH_AS_VERTICES defined.
bool shader_add_vertex_form(Shader *shader, const char *label);
