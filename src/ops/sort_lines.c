// Short lines are sorted by counting. Long ones are all sorted together by key, and then by line: that second sort is
// stable too, so each line keeps the order of the first.
#include "ops/sort_lines.h"

#include "ops/recipe.h"
#include "ops/sort.h"
#include "ops/tuning.h"

// As in shaders/sort_lines.glsl.
typedef enum { STEP_COUNT, STEP_NUMBER, STEP_LABEL, STEP_SPREAD, STEP_GATHER } LineJobKind;

enum { LONGEST_COUNTED = 512, FEW_COMPARISONS = 1 << 18 };

typedef struct {
  LineJobKind kind;
  Lines lines;
  Buffer *result, *keys;
  Buffer *extra; // STEP_NUMBER's turned keys, or STEP_GATHER's positions
  bool descending;
} LineJob;

static bool run(LineJob step) {
  enum { RESULT, KEYS, EXTENTS, BY_INNER, BY_LENGTH, EXTRA };
  bool has_keys = step.kind <= STEP_NUMBER, gathers = step.kind == STEP_GATHER;
  const ElementType *key = step.keys->type, *raw = has_keys || gathers ? raw_type(key) : key;
  const Slot slots[] = {
      [RESULT] = {"result", step.kind == STEP_COUNT ? SLOT_WRITE : SLOT_CELL_OUT, gathers ? raw : step.result->type},
      [KEYS] = {"keys", step.kind == STEP_NUMBER || step.kind == STEP_LABEL ? SLOT_CELL_IN : SLOT_READ, raw},
      [EXTENTS] = {"extents", .glsl_type = "ivec2"},
      [BY_INNER] = {"by_inner", .glsl_type = "uvec2"},
      [BY_LENGTH] = {"by_length", .glsl_type = "uvec2"},
      [EXTRA] = gathers ? (Slot){"positions", SLOT_CELL_IN, TYPE_INT} : (Slot){"turned_keys", SLOT_CELL_OUT, raw},
  };
  Program *program =
      recipe_program(&(Recipe){.label = "gpu.sort",
                               .files = {has_keys ? "shaders/sort_order.glsl" : NULL, "shaders/sort_lines.glsl"},
                               .by_cells = true,
                               .cell_width = step.kind == STEP_COUNT,
                               .has_bounded_loops = step.kind == STEP_COUNT,
                               .slots = slots,
                               .slot_count = EXTRA + (step.extra != NULL),
                               .defines = {{"STEP", step.kind},
                                           {"DESCENDING", step.descending},
                                           {"KEY_BYTES", key->bytes},
                                           {"IS_REAL", !key->whole},
                                           {"IS_SIGNED", key->lowest < 0}}});
  if (!program) return false;
  program_bind(program, RESULT, step.result);
  program_bind(program, KEYS, step.keys);
  if (step.extra) program_bind(program, EXTRA, step.extra);
  program_set(program, EXTENTS, (int32_t[]){(int32_t)step.lines.inner, (int32_t)step.lines.length});
  program_set_divisor(program, BY_INNER, (int32_t)step.lines.inner);
  program_set_divisor(program, BY_LENGTH, (int32_t)step.lines.length);
  return program_run_cells(program, step.result->size);
}

// Lists the cells, from 1, in the order of their keys.
static bool sort_cells(Buffer *cells, Buffer *keys, Lines lines, bool descending) {
  const ElementType *type = keys->type == TYPE_BOOL ? TYPE_BYTE : keys->type;
  Buffer *numbers = buffer_create(TYPE_INT, keys->shape), *sorted = numbers ? buffer_create(type, keys->shape) : NULL;
  Buffer *turned = sorted && descending ? buffer_create(type, keys->shape) : NULL;
  bool ok = sorted && (turned || !descending) &&
            run((LineJob){STEP_NUMBER, lines, numbers, keys, turned, descending}) &&
            sort_columns((SortColumns){sorted, cells}, (SortColumns){turned ? turned : keys, numbers}, 8 * type->bytes);
  buffer_release(numbers);
  buffer_release(sorted);
  buffer_release(turned);
  return ok;
}

// From such a list to positions, in place.
static bool part_into_lines(Buffer *cells, Lines lines) {
  Buffer *labels = buffer_create(TYPE_UINT, cells->shape);
  SortColumns by_line = {labels ? buffer_create(TYPE_UINT, cells->shape) : NULL};
  by_line.values = by_line.keys ? buffer_create(TYPE_INT, cells->shape) : NULL;
  int bits = 64 - __builtin_clzll((uint64_t)(lines.outer * lines.inner - 1));
  bool ok = by_line.values && run((LineJob){STEP_LABEL, lines, labels, cells}) &&
            sort_columns(by_line, (SortColumns){labels, cells}, bits) &&
            run((LineJob){STEP_SPREAD, lines, cells, by_line.values});
  buffer_release(labels);
  buffer_release(by_line.keys);
  buffer_release(by_line.values);
  return ok;
}

bool sort_positions(Buffer *positions, Buffer *keys, Lines lines, bool descending) {
  if (keys->size == 0) return true;
  bool is_small = lines.length <= LONGEST_COUNTED && keys->size * lines.length <= FEW_COMPARISONS;
  if (is_small || lines.length <= library_tuning()->counted_line)
    return run((LineJob){STEP_COUNT, lines, positions, keys, .descending = descending});
  return sort_cells(positions, keys, lines, descending) &&
         (lines.length == keys->size || part_into_lines(positions, lines));
}

bool sort_gather(Buffer *result, Buffer *source, Buffer *positions, Lines lines) {
  return source->size == 0 || run((LineJob){STEP_GATHER, lines, result, source, positions});
}
