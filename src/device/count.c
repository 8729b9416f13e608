#include "device/count.h"

#include <string.h>
#include <sys/param.h>

#include "base/cache.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "device/dispatch.h"
#include "device/program.h"

enum { COUNT, INSTANCES, COMMAND, NUMBERS, HAS_CELL, GROUPING };
enum { COMMAND_WORDS = 5 };

static Grouping grouping_of(const Count *count) {
  return count->grouping.step ? count->grouping : (Grouping){.step = 1, .vertices = 1};
}

int64_t count_vertices(const Count *count) {
  Grouping grouping = grouping_of(count);
  return MAX(count->number - grouping.skipped, 0) / grouping.step * grouping.vertices;
}

static Program *create_program(const char *where) {
  static const Slot slots[] = {
      [COUNT] = {"count", SLOT_READ, TYPE_INT},        [INSTANCES] = {"instances", SLOT_READ, TYPE_INT},
      [COMMAND] = {"command", SLOT_WRITE, TYPE_INT},   [NUMBERS] = {"numbers", .glsl_type = "ivec2"},
      [HAS_CELL] = {"has_cell", .glsl_type = "ivec2"}, [GROUPING] = {"grouping", .glsl_type = "ivec3"},
  };
  Text texts[2] = {0};
  const char *faults[2];
  for (int i = 0; i < 2; i++) {
    fault_append_literal(&texts[i], where);
    text_printf(&texts[i], ": the buffer given as %s holds {0}, and must hold from 0 to {1}", slots[i].name);
    faults[i] = text_string(&texts[i]);
  }
  ProgramDesc desc = {.label = "a draw's count",
                      .library = {.source = {.text = embedded_text("shaders/count.glsl"), .checks = true},
                                  .slots = slots,
                                  .slot_count = COUNT_OF(slots),
                                  .faults = faults,
                                  .fault_count = COUNT_OF(faults)}};
  Program *program = faults[0] && faults[1] ? program_create(&desc) : NULL;
  for (int i = 0; i < 2; i++) text_free(&texts[i]);
  return program;
}

// Each line has a program for its messages, and all share one shader.
static Program *program_at(const char *where) {
  static Cache programs = {.release = program_release};
  Program *program = cache_find(&programs, where, strlen(where));
  if (program) return program;
  program = create_program(where);
  return program && cache_add(&programs, where, strlen(where), program) ? program : NULL;
}

Buffer *count_settle(const Count *count, const Count *instances) {
  static const Count one = {1, .where = ""};
  if (!instances) instances = &one;
  Program *program = program_at(count->cell ? count->where : instances->where);
  Buffer *command = program ? buffer_create(TYPE_INT, shape_flat(COMMAND_WORDS)) : NULL;
  if (!command) return NULL;
  Grouping grouping = grouping_of(count);
  program_bind(program, COUNT, count->cell ? count->cell : instances->cell);
  program_bind(program, INSTANCES, instances->cell ? instances->cell : count->cell);
  program_bind(program, COMMAND, command);
  program_set(program, NUMBERS, (int32_t[]){(int32_t)count->number, (int32_t)instances->number});
  program_set(program, HAS_CELL, (int32_t[]){count->cell != NULL, instances->cell != NULL});
  program_set(program, GROUPING, &grouping);
  if (program_run_cells(program, 1)) return command;
  buffer_release(command);
  return NULL;
}
