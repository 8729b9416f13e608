#include "ops/sort_ranks.h"

#include "ops/tuning.h"

// Holding several keys shares each load between them, but takes longer to compile and leaves fewer invocations.
static int choose_held(const SortJob *job) {
  enum { FEW_COMPARISONS = 1 << 14, MANY_COMPARISONS = 1 << 19 };
  int64_t size = job->from.keys->size, length = job->lines.length;
  if (size * length < FEW_COMPARISONS || size < device_tuning()->busy_invocations / 16) return 1;
  int held = 4, most = size * length < MANY_COMPARISONS ? held : library_tuning()->sort->held_keys;
  while (held < length && held < most) held *= 2;
  return held;
}

static void write_held(Text *text, const void *held) {
  define_repeat(text, "EACH_HELD", "h", *(const int *)held);
  define_repeat(text, "EACH_OTHER", "other", *(const int *)held);
}

bool sort_by_ranks(const SortJob *job) {
  enum { KEYS, VALUES, SORTED_KEYS, SORTED_VALUES, EXTENTS, BY_INNER, BY_PARTS };
  SortColumns from = job->from, to = job->to;
  Lines lines = job->lines;
  const ElementType *key = raw_type(from.keys->type), *value = to.values ? raw_type(to.values->type) : TYPE_UINT;
  int held = choose_held(job);
  const Slot slots[] = {
      [KEYS] = {"keys", SLOT_READ, key, .quads = lines.inner == 1},
      [VALUES] = {"values", SLOT_READ, value},
      [SORTED_KEYS] = {"sorted_keys", SLOT_WRITE, key},
      [SORTED_VALUES] = {"sorted_values", SLOT_WRITE, value},
      [EXTENTS] = {"extents", .glsl_type = "ivec3"},
      [BY_INNER] = {"by_inner", .glsl_type = "uvec2"},
      [BY_PARTS] = {"by_parts", .glsl_type = "uvec2"},
  };
  Program *program = recipe_program(&(Recipe){.label = "gpu.sort",
                                              .files = {"shaders/sort_order.glsl", "shaders/sort_ranks.glsl"},
                                              .by_cells = true,
                                              .has_bounded_loops = true,
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots),
                                              .defines = {SORT_DEFINES(job, to.keys != NULL, to.values != NULL),
                                                          {"HELD", held},
                                                          {"ONE_LINE", held == 1 && lines.length == from.keys->size},
                                                          {"QUADS", lines.inner == 1}},
                                              .write = write_held,
                                              .variant = &held});
  if (!program) return false;
  int32_t parts = (int32_t)divide_rounding_up(lines.length, held);
  program_bind(program, KEYS, from.keys);
  program_bind(program, VALUES, from.values ? from.values : from.keys);
  program_bind(program, SORTED_KEYS, to.keys ? to.keys : to.values);
  program_bind(program, SORTED_VALUES, to.values ? to.values : to.keys);
  program_set(program, EXTENTS, (int32_t[]){(int32_t)lines.inner, (int32_t)lines.length, parts});
  program_set_divisor(program, BY_INNER, (int32_t)lines.inner);
  program_set_divisor(program, BY_PARTS, parts);
  program_set_work(program, from.keys->size * (4 + lines.length / held));
  return program_run_cells(program, lines.outer * parts * lines.inner);
}
