// Tests every element into a mask of bits, scans the counts of the mask's words, then packs what is kept.
#include "ops/filter.h"

#include <sys/param.h>

#include "ops/recipe.h"
#include "ops/scan.h"
#include "ops/tuning.h"

enum { WORD_BITS = 32, GROUP_SIZE = 128, LIGHT_COST = 375 };

static void bind_words(Program *program, int slot, Buffer *words, int64_t first, int64_t count) {
  program_bind_range(program, slot, words, first / WORD_BITS, divide_rounding_up(count, WORD_BITS));
}

// On a GPU an invocation has up to 64 bytes of loads under way at once.
static int team_span(const ElementType *type) {
  return type->bytes <= 4 ? 16 : type->bytes <= 8 ? 8 : type->bytes <= 16 ? 4 : 2;
}

static void write_packs(Text *text, const void *count) { define_repeat(text, "EACH_PACK", "k", *(const int *)count); }

static bool run_test(Buffer *source, const UserCode *test, Buffer *masks, Buffer *counts) {
  enum { SOURCE, MASKS, COUNTS, COUNT, FIRST_INDEX };
  // A test with loops gets an invocation, and so llvmpipe's budget of turns, for each element.
  int pack = source->type->glsl_quad && !test->code.source.loops ? 4 : 1;
  int span = test->code.source.loops ? pack : WORD_BITS;
  // A team's test is compiled once for each element of the span.
  if (library_tuning()->team > 1)
    span = span == WORD_BITS && test->code.source.cost <= LIGHT_COST ? team_span(source->type) : pack;
  const Slot slots[] = {
      [SOURCE] = {"source", SLOT_READ, source->type, .quads = pack == 4},
      [MASKS] = {"masks", SLOT_WRITE, TYPE_UINT},
      [COUNTS] = {"counts", SLOT_WRITE, TYPE_INT},
      [COUNT] = {"count", .glsl_type = "int"},
      [FIRST_INDEX] = {"first_index", .glsl_type = "int"},
  };
  Program *program = recipe_program(&(Recipe){.label = "gpu.filter",
                                              .group_size = GROUP_SIZE,
                                              .files = {"shaders/filter_test.glsl"},
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots),
                                              .needs_work_groups = span < WORD_BITS,
                                              .defines = {{"PACK", pack}, {"SPAN", span}},
                                              .write = write_packs,
                                              .variant = &(int){span / pack},
                                              .user = test});
  if (!program) return false;
  program_set_work(program, source_suits_wide_steps(&test->code.source) ? source->size : 0);
  for (int64_t first = 0, window = window_elements(source->type->bytes); first < source->size; first += window) {
    int64_t count = MIN(window, source->size - first);
    program_bind_range(program, SOURCE, source, first, count);
    bind_words(program, MASKS, masks, first, count);
    bind_words(program, COUNTS, counts, first, count);
    program_set_int(program, FIRST_INDEX, (int32_t)first);
    program_set_int(program, COUNT, (int32_t)count);
    if (!program_run_groups(program, divide_rounding_up(count, (int64_t)span * GROUP_SIZE))) return false;
  }
  return true;
}

static bool run_pack(Buffer *result, Buffer *source, Buffer *masks, Buffer *ends) {
  enum { SOURCE, RESULT, MASKS, ENDS, COUNT, SKIPPED };
  const ElementType *type = raw_type(source->type);
  bool in_words = type == TYPE_BYTE;
  int team = library_tuning()->team, span = team > 1 ? team_span(type) : WORD_BITS;
  int pack = team > 1 && type->glsl_quad ? 4 : 1, group_size = team > 1 ? team : GROUP_SIZE;
  const Slot slots[] = {
      [SOURCE] = {"source", SLOT_READ, type, .quads = pack == 4},
      [RESULT] = {"result", SLOT_WRITE, in_words ? TYPE_UINT : type,
                  .updates = in_words ? 1 << UPDATE_AND | 1 << UPDATE_OR : 0},
      [MASKS] = {"masks", SLOT_READ, TYPE_UINT},
      [ENDS] = {"ends", SLOT_READ, TYPE_INT},
      [COUNT] = {"count", .glsl_type = "int"},
      [SKIPPED] = {"skipped", .glsl_type = "int"},
  };
  Program *program = recipe_program(&(Recipe){.label = "gpu.filter",
                                              .group_size = group_size,
                                              .team = team,
                                              .files = {"shaders/filter_pack.glsl"},
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots),
                                              .defines = {{"PACK", pack}, {"SPAN", span}, {"IN_WORDS", in_words}},
                                              .write = write_packs,
                                              .variant = &(int){span / pack}});
  if (!program) return false;
  program_set_work(program, source->size);
  // Half a window leaves room for the results' to start early.
  int64_t window = window_elements(source->type->bytes) / 2;
  int32_t start = 0;
  for (int64_t first = 0; first < source->size; first += window) {
    int64_t count = MIN(window, source->size - first);
    int32_t end = (int32_t)result->size;
    if (first + count < source->size && !buffer_read_part(ends, (first + count) / WORD_BITS - 1, 1, &end)) return false;
    program_bind_range(program, SOURCE, source, first, count);
    bind_words(program, MASKS, masks, first, count);
    bind_words(program, ENDS, ends, first, count);
    program_set_int(program, SKIPPED, start - window_bind(program, RESULT, result, start, end - start));
    program_set_int(program, COUNT, (int32_t)count);
    if (end > start && !program_run_groups(program, divide_rounding_up(count, (int64_t)span * group_size)))
      return false;
    start = end;
  }
  return true;
}

Buffer *filter_buffer(Buffer *source, const UserCode *test) {
  if (source->size == 0) return buffer_create(source->type, shape_flat(0));
  Shape words = shape_flat(divide_rounding_up(source->size, WORD_BITS));
  Buffer *masks = buffer_create(TYPE_UINT, words), *counts = masks ? buffer_create(TYPE_INT, words) : NULL;
  Buffer *ends = counts ? buffer_create(TYPE_INT, words) : NULL;
  int32_t kept = 0;
  bool is_counted = ends && run_test(source, test, masks, counts) && scan_buffer(ends, counts, &(ScanOptions){0}) &&
                    buffer_read_part(ends, ends->size - 1, 1, &kept);
  Buffer *result = is_counted ? buffer_create(source->type, shape_flat(kept)) : NULL;
  if (result && !run_pack(result, source, masks, ends)) {
    buffer_release(result);
    result = NULL;
  }
  buffer_release(masks);
  buffer_release(counts);
  buffer_release(ends);
  return result;
}
