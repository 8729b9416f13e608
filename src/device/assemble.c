// Writes a stage's complete text: directives, the runtime, the slots, the described sources, then main().
#include <string.h>

#include "base/embedded.h"
#include "device/device.h"
#include "device/linked.h"

static bool mentions(const Source *source, const char *name) { return source->text && strstr(source->text, name); }

bool source_can_fault(const Source *source) { return source->loops || source->checks || mentions(source, "gh_check"); }

static void append_source(Stage *stage, int part, const Source *source) {
  if (!source->text) return;
  stage->parts[part].source = source;
  stage->parts[part].first_line = count_newlines(stage->text.data, stage->text.length) + 1;
  text_append(&stage->text, source->text);
  text_append(&stage->text, "\n");
}

static void append_faults(Text *text, bool can_fault, bool loops) {
  if (can_fault) {
    text_printf(text, "#define GH_LOOPS %d\n#define GH_STORES_AS_DOUBLES %d\n%s", loops,
                device_tuning()->stores_as_doubles, embedded_text("shaders/faults.glsl"));
  } else {
    text_append(text, "void gh_finish() {}\nbool gh_failed() { return false; }\n");
  }
}

static void append_prelude(Text *text, const Program *program, GLenum stage) {
  if (stage == GL_COMPUTE_SHADER) {
    text_printf(text, "#define GH_GROUP_SIZE %d\n", program->group_size);
    if (program->cell_width) text_printf(text, "#define GH_CELL_WIDTH %d\n", program->cell_width);
    text_append(text, embedded_text("shaders/groups.glsl"));
  }
  text_append(text, embedded_text("shaders/runtime.glsl"));
  for (int i = 0; i < program->slot_count; i++) slot_declare(text, &program->bindings[i], stage);
}

void stage_assemble(Stage *stage, const Program *program, const ProgramDesc *desc) {
  static const Source none;
  bool is_fragment = stage->type == GL_FRAGMENT_SHADER;
  const Source *user = is_fragment ? &desc->fragment : &desc->user.source;
  const Source *library = is_fragment ? &none : &desc->library.source;
  bool can_fault = source_can_fault(user) || source_can_fault(library), loops = user->loops || library->loops;
  Text *text = &stage->text;
  text_printf(text, "%s\n", desc->version ? desc->version : "#version 430");
  if (desc->kind == PROGRAM_WHOLE) {
    text_append(text, "#define main gh_main\n");
    append_source(stage, 0, user);
    text_append(text, "#undef main\n");
    append_faults(text, can_fault, loops);
  } else {
    if (device_info()->int64) text_append(text, "#extension GL_ARB_gpu_shader_int64 : enable\n");
    if (desc->directives) text_printf(text, "%s\n", desc->directives);
    append_prelude(text, program, stage->type);
    append_faults(text, can_fault, loops);
    if (user->uses_opaque || library->uses_opaque || mentions(user, "gh_opaque"))
      text_append(text, embedded_text("shaders/opaque.glsl"));
    append_source(stage, 0, user);
    append_source(stage, 1, library);
    if (program->cell_width > 1) text_append(text, embedded_text("shaders/words.glsl"));
    if (program->cell_width) cells_append_step(text, program);
  }
  bool records = program->records_footprints && !is_fragment;
  if (records)
    text_printf(text, "#define GH_FOOTPRINT_UNIT %d\n%s", FOOTPRINT_UNIT, embedded_text("shaders/footprint.glsl"));
  text_printf(text, "void main() {\n  %s;\n%s  gh_finish();\n}\n",
              desc->kind == PROGRAM_CELLS ? "if (gh_invocation < gh_step_count) gh_step(gh_invocation)" : "gh_main()",
              records ? "  gh_record_footprint();\n" : "");
}
