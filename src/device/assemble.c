#include "device/assemble.h"

#include "base/embedded.h"
#include "device/cells.h"
#include "device/combine.h"
#include "device/declare.h"
#include "device/info.h"
#include "device/linked.h"
#include "device/update.h"

// A branch for each check would make a long text slow to compile.
enum { MOST_COST_WITH_BRANCHES = 20000 };

static bool may_be_cut(bool loops) { return loops && device_info()->caps_loops; }

static bool adds_loops(const Program *program) { return program->retries || program->turns; }

bool source_can_fault(const Source *source) { return may_be_cut(source->loops) || source->checks; }

bool program_can_fault(const Program *program) {
  for (const Binding *binding = program->bindings; binding < bindings_end(program); binding++) {
    if (update_is_checked(&binding->slot, UPDATE_ADD)) return true;
  }
  return may_be_cut(adds_loops(program)) || source_can_fault(&program->desc.user.source) ||
         source_can_fault(&program->desc.library.source);
}

static void append_source(StageText *stage, int part, const Source *source) {
  if (!source->text) return;
  stage->parts[part].source = source;
  stage->parts[part].first_line = count_newlines(stage->text.data, stage->text.length) + 1;
  text_append(&stage->text, source->text);
  text_append(&stage->text, "\n");
}

static void append_faults(Text *text, const Program *program, bool can_fault, bool loops) {
  if (can_fault) {
    // A loop that was cut short shows only at the end, and must replace the faults that it led to.
    bool defers = loops || device_tuning()->checks_without_branches || program->cost > MOST_COST_WITH_BRANCHES;
    text_printf(text, "#define GH_DEFERS_FAULTS %d\n", defers);
    text_printf(text, "#define GH_LOOPS %d\n#define GH_STORES_AS_DOUBLES %d\n%s", loops,
                device_tuning()->stores_as_doubles, embedded_text("shaders/faults.glsl"));
  } else {
    text_append(text, "void gh_finish() {}\nbool gh_failed() { return false; }\n#define gh_next_step()\n");
  }
}

static void append_prelude(Text *text, const Program *program, GLenum stage) {
  if (stage == GL_COMPUTE_SHADER) {
    text_printf(text, "#define GH_GROUP_SIZE %d\n", program->group_size);
    if (program->cell_width) text_printf(text, "#define GH_CELL_WIDTH %d\n", program->cell_width);
    if (program->looping_lanes) text_printf(text, "#define GH_LOOPING_LANES %d\n", program->looping_lanes);
    if (program->turns || program->looping_lanes) text_append(text, "#define GH_MANY_STEPS\n");
    text_append(text, embedded_text("shaders/groups.glsl"));
  }
  text_append(text, embedded_text("shaders/runtime.glsl"));
  for (int i = 0; i < program->slot_count; i++) slot_declare(text, &program->bindings[i], stage);
}

// Each follows what it calls: the relay, then the arrays that may use it, then the updates that go to bins.
static void append_updates(Text *text, const Program *program) {
  if (program->relay) updates_define(text, program->relay);
  for (const Binding *array = program->bindings; array < bindings_end(program); array++) {
    if (!array->is_relay) updates_define(text, array);
  }
  for (const Binding *binding = program->bindings; binding < bindings_end(program); binding++) {
    if (binding->bins) bins_define(text, binding);
  }
}

static void append_clearing(Text *text, const Program *program) {
  bool clears = false;
  for (const Binding *array = program->bindings; array < program->bindings + program->described_count; array++) {
    if (array->route != ROUTE_SHARED) continue;
    clears = true;
    Fields fields = array_fields(array);
    template_append(text,
                    array->slot.count <= program->group_size
                        ? "  if (gh_local < @_count) @_store(gh_local, $T(0));\n"
                        : "  for (int k = gh_local; k < @_count; k += GH_GROUP_SIZE) @_store(k, $T(0));\n",
                    &fields);
  }
  if (clears) text_append(text, "  gh_barrier();\n");
}

static void append_main(Text *text, const Program *program, bool records_footprint) {
  text_append(text, "void main() {\n");
  append_clearing(text, program);
  if (program->turns) {
    bins_append_main(text, program);
  } else if (program->desc.fills_groups) {
    text_append(text, "  gh_step(min(gh_invocation, gh_step_count - 1));\n");
  } else if (program->kind == PROGRAM_CELLS) {
    text_append(text, "  GH_INVOKE(gh_step_count, gh_step(gh_invocation))\n");
  } else if (program->looping_lanes) {
    text_append(text, "  GH_INVOKE(0x7FFFFFFF, gh_main())\n");
  } else {
    text_append(text, "  gh_main();\n");
  }
  if (records_footprint) text_append(text, "  gh_record_footprint();\n");
  text_append(text, "  gh_finish();\n}\n");
}

void stage_assemble(StageText *stage, const Program *program, const ProgramDesc *desc) {
  static const Source none;
  bool is_fragment = stage->type == GL_FRAGMENT_SHADER;
  const Source *user = is_fragment ? &desc->fragment : &desc->user.source;
  const Source *library = is_fragment ? &none : &desc->library.source;
  bool can_fault = is_fragment ? source_can_fault(user) : program_can_fault(program);
  bool loops = may_be_cut(user->loops || library->loops || adds_loops(program));
  Text *text = &stage->text;
  text_printf(text, "%s\n", desc->version ? desc->version : "#version 430");
  if (desc->kind == PROGRAM_WHOLE) {
    text_append(text, "#define main gh_main\n");
    append_source(stage, 0, user);
    text_append(text, "#undef main\n");
    append_faults(text, program, can_fault, loops);
  } else {
    if (device_info()->int64) text_append(text, "#extension GL_ARB_gpu_shader_int64 : enable\n");
    updates_append_extensions(text, program);
    if (desc->directives) text_printf(text, "%s\n", desc->directives);
    append_prelude(text, program, stage->type);
    append_faults(text, program, can_fault, loops);
    append_updates(text, program);
    if (user->uses_opaque || library->uses_opaque) text_append(text, embedded_text("shaders/opaque.glsl"));
    append_source(stage, 0, user);
    append_source(stage, 1, library);
    if (program->cell_width > 1) text_append(text, embedded_text("shaders/words.glsl"));
    if (program->cell_width) cells_append_step(text, program);
  }
  bool records = program->records_footprints && !is_fragment;
  if (records)
    text_printf(text, "#define GH_FOOTPRINT_UNIT %d\n%s", FOOTPRINT_UNIT, embedded_text("shaders/footprint.glsl"));
  append_main(text, program, records);
}
