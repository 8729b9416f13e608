#include "ops/convert.h"

#include <inttypes.h>
#include <stdio.h>

#include "device/device.h"
#include "ops/recipe.h"

enum { SOURCE, RESULT };

static bool needs_check(const ElementType *to, const ElementType *from) {
  return to->whole && !(from->whole && from->lowest >= to->lowest && from->highest <= to->highest);
}

static void write_range(Text *text, const void *variant) {
  const ElementType *to = *(const ElementType *const *)variant;
  text_printf(text, "#define LOWEST %" PRId64 ".0lf\n#define BEYOND %.0f.0lf\n", to->lowest, (double)to->highest + 1);
}

bool convert_buffer(Buffer *to, Buffer *from) {
  const ElementType *target = to->type->component, *source = from->type->component;
  bool checks = needs_check(target, source);
  char fault[128];
  if (checks)
    snprintf(fault, sizeof fault, "item [{2}] is {0:%s}, which does not fit %s",
             source == TYPE_LONG ? "long" : "double", target->name);
  const Slot slots[] = {[SOURCE] = {"source", SLOT_CELL_IN, source}, [RESULT] = {"result", SLOT_CELL_OUT, target}};
  Program *program = recipe_program(
      &(Recipe){.label = "gpu.buffer",
                .files = {"shaders/convert.glsl"},
                .by_cells = true,
                .slots = slots,
                .slot_count = COUNT_OF(slots),
                .defines = {{"CHECKS", checks}, {"FROM_LONG", source == TYPE_LONG}, {"TO_LONG", target == TYPE_LONG}},
                .write = checks ? write_range : NULL,
                .variant = &target,
                .faults = {checks ? fault : NULL}});
  if (!program) return false;
  program_bind(program, SOURCE, from);
  program_bind(program, RESULT, to);
  return program_run_cells(program, to->size * to->type->components) && (!checks || device_sync());
}
