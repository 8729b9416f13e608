#include "ops/reduce_lanes.h"

#include <inttypes.h>
#include <math.h>

#include "base/embedded.h"
#include "device/device.h"
#include "ops/associative.h"
#include "ops/recipe.h"
#include "ops/tuning.h"

typedef union {
  int64_t whole;
  uint32_t words[2];
  float pairs[4];
  double doubles[2];
  struct {
    char bits[8];
    int64_t cell;
  } extreme;
} Lane;

// How a lane of a sum is held, by shaders/reduce_NAME.glsl.
typedef enum { SUM_WHOLE, SUM_PAIRS, SUM_DOUBLES, SUM_FORM_COUNT } SumForm;

static const struct {
  const char *name, *glsl, *file;
} sum_forms[] = {[SUM_WHOLE] = {"whole", "uvec2", "shaders/reduce_whole.glsl"},
                 [SUM_PAIRS] = {"pairs", "vec4", "shaders/reduce_pairs.glsl"},
                 [SUM_DOUBLES] = {"doubles", "dvec2", "shaders/reduce_doubles.glsl"}};

static SumForm sum_form(const ElementType *type) {
  if (type->whole) return SUM_WHOLE;
  return type->scalar == SCALAR_FLOAT && device_info()->slow_doubles ? SUM_PAIRS : SUM_DOUBLES;
}

// Returns how many lanes the sum has.
static int list_forms(const ReduceSignature *signature, SumForm forms[REDUCE_MAX_LANES]) {
  int count = 0;
  for (int i = 0; i < signature->result_count; i++) {
    for (int c = 0; c < signature->results[i]->components; c++) forms[count++] = sum_form(signature->results[i]);
  }
  return count;
}

int lanes_count(const ReduceSignature *signature) {
  return signature->kind == REDUCE_SUM ? list_forms(signature, (SumForm[REDUCE_MAX_LANES]){0}) : 1;
}

void lanes_declare(Text *text, const ReduceSignature *signature) {
  text_append(text, "int gh_block = 0, gh_position = 0, gh_across = 0, gh_kept = 0;\n");
  for (int i = 0; i < signature->result_count; i++) {
    text_printf(text, "void gh_fold_%d(%s value);\n", i, signature->results[i]->glsl);
  }
}

static void write_sum_folds(Text *text, const ReduceSignature *signature) {
  for (int i = 0, lane = 0; i < signature->result_count; i++) {
    const ElementType *type = signature->results[i];
    text_printf(text, "void gh_fold_%d(%s value) {\n", i, type->glsl);
    for (int c = 0; c < type->components; c++, lane++) {
      if (type->components > 1) {
        text_printf(text, "  gh_add(gh_sum_%d, value[%d]);\n", lane, c);
      } else {
        text_printf(text, "  gh_add(gh_sum_%d, %s);\n", lane,
                    type == TYPE_LONG ? "uvec2(unpackInt2x32(value))" : "value");
      }
    }
    text_append(text, "}\n");
  }
}

static void write_sum(Text *text, const ReduceSignature *signature) {
  SumForm forms[REDUCE_MAX_LANES];
  uint32_t lanes_of[SUM_FORM_COUNT] = {0};
  int count = list_forms(signature, forms);
  for (int lane = 0; lane < count; lane++) {
    lanes_of[forms[lane]] |= UINT32_C(1) << lane;
    text_printf(text, "GH_KEPT(%s, gh_sums_%d, 0)\n#define gh_sum_%d gh_sums_%d[gh_this_set]\n",
                sum_forms[forms[lane]].glsl, lane, lane, lane);
  }
  text_append(text, "#define GH_EMPTY_SET(s)");
  for (int lane = 0; lane < count; lane++)
    text_printf(text, " gh_sums_%d[s] = %s(0);", lane, sum_forms[forms[lane]].glsl);
  text_append(text, "\n");
  if (lanes_of[SUM_PAIRS]) text_append(text, embedded_text("shaders/float_pairs.glsl"));
  for (int form = 0; form < SUM_FORM_COUNT; form++) {
    if (lanes_of[form]) text_append(text, embedded_text(sum_forms[form].file));
  }
  write_sum_folds(text, signature);

  text_append(text, "uvec4 gh_lane() {\n  return ");
  for (int lane = 1; lane < count; lane++)
    text_printf(text, "gh_this_lane == %d ? gh_words_of(gh_sum_%d) : ", lane, lane);
  text_append(text, "gh_words_of(gh_sum_0);\n}\nuvec4 team_combine(uvec4 a, uvec4 b) {\n");
  for (SumForm form = 0; form < SUM_FORM_COUNT; form++) {
    if (!lanes_of[form] || form == forms[0]) continue;
    text_printf(text, "  if ((0x%Xu >> gh_this_lane & 1u) != 0u) return gh_merge_%s(a, b);\n", lanes_of[form],
                sum_forms[form].name);
  }
  text_printf(text, "  return gh_merge_%s(a, b);\n}\n", sum_forms[forms[0]].name);
}

static void write_sum_results(Text *text, const ReduceSignature *signature, Buffer *const *results) {
  text_append(text, "void gh_put(int line, uvec4 lane) {\n");
  for (int i = 0, lane = 0; i < signature->result_count; i++) {
    const ElementType *type = results[i]->type;
    for (int c = 0; c < type->components; c++, lane++) {
      text_printf(text, "  if (gh_this_lane == %d) gh_give_%d(%d * line + %d, gh_%s_of_%s(lane));\n", lane, i,
                  type->components, c, type->component->name, sum_forms[sum_form(signature->results[i])].name);
    }
  }
  text_append(text, "}\n");
}

static void write_extreme(Text *text, ReduceKind kind, const ElementType *type) {
  Lane worst = {0};
  Number limit = {type->whole, kind == REDUCE_MIN ? type->highest : type->lowest,
                  kind == REDUCE_MIN ? INFINITY : -INFINITY};
  element_put(type, &worst, 0, limit);
  text_printf(text, "#define gh_number_type %s\n#define GH_IS_WHOLE %d\n#define GH_IS_WIDE %d\n", type->glsl,
              type->whole, type->bytes == 8);
  text_printf(text, "#define GH_WORST_BITS uvec2(0x%" PRIX32 "u, 0x%" PRIX32 "u)\n", worst.words[0], worst.words[1]);
  text_printf(text, "#define GH_BEATS %s\n#define GH_APART %d\n%s", kind == REDUCE_MIN ? "<" : ">",
              library_tuning()->reduce->waits_on_chains, embedded_text("shaders/reduce_extreme.glsl"));
}

// GH_KEPT declares a variable that has a value for each set. Once inlined, gh_this_set is always a constant.
void lanes_write_sets(Text *text, int sets) {
  text_printf(text, "#define GH_SETS %d\n%s\n#define GH_KEPT(type, name, start) type name[%d] = {type(start)", sets,
              sets > 1 ? "int gh_this_set = 0;" : "#define gh_this_set 0", sets);
  for (int set = 1; set < sets; set++) text_append(text, ", type(start)");
  text_append(text, "};\n");
  define_repeat(text, "EACH_SET", "s", sets);
}

void lanes_write(Text *text, const ReduceSignature *signature, Buffer *const *results) {
  text_printf(text, "#define GH_ORDERED %d\n#define GH_LANES %d\nint gh_this_lane = 0;\n",
              signature->kind == REDUCE_ORDERED, lanes_count(signature));
  define_repeat(text, "EACH_LANE", "lane", lanes_count(signature));
  if (signature->kind == REDUCE_ORDERED) {
    associative_write(text, signature->results[0]);
    return;
  }
  text_append(text, "#define team_type uvec4\n#define gh_with_partial team_combine\n");
  if (signature->kind == REDUCE_SUM) {
    write_sum(text, signature);
    if (results) write_sum_results(text, signature, results);
  } else {
    write_extreme(text, signature->kind, signature->results[0]);
  }
}

static void add_exactly(double *total, double *lost, double term, double rest) {
  double sum = *total + term, taken = sum - *total;
  *lost += (*total - (sum - taken)) + (term - taken) + rest;
  *total = sum;
}

static void fold_sums(const ReduceSignature *signature, const Lane *lane, int64_t sets, LaneTotals *totals) {
  // The scales are those of shaders/float_pairs.glsl.
  const double ordinary = 0x1p-24, huge = 0x1p56;
  SumForm forms[REDUCE_MAX_LANES];
  int count = list_forms(signature, forms);
  for (int64_t set = 0; set < sets; set++) {
    for (int k = 0; k < count; k++, lane++) {
      Number *total = &totals->result.lanes[k];
      if (forms[k] == SUM_WHOLE) {
        total->integer = (int64_t)((uint64_t)total->integer + (uint64_t)lane->whole);
      } else if (forms[k] == SUM_DOUBLES) {
        add_exactly(&total->real, &totals->lost[k], lane->doubles[0], lane->doubles[1]);
      } else {
        add_exactly(&total->real, &totals->lost[k], lane->pairs[0] * ordinary, lane->pairs[1] * ordinary);
        add_exactly(&total->real, &totals->lost[k], lane->pairs[2] * huge, lane->pairs[3] * huge);
      }
    }
  }
}

static void fold_extremes(const ReduceSignature *signature, const Lane *lanes, int64_t sets, Reduction *result) {
  for (const Lane *lane = lanes; lane < lanes + sets; lane++) {
    if (lane->extreme.cell < 0) continue;
    Number number = element_get(signature->results[0], lane->extreme.bits, 0), best = result->lanes[0];
    int order = number.is_integer ? (number.integer > best.integer) - (number.integer < best.integer)
                                  : (number.real > best.real) - (number.real < best.real);
    bool is_better =
        order == 0 ? lane->extreme.cell < result->position : (order > 0) == (signature->kind == REDUCE_MAX);
    if (result->position >= 0 && !is_better) continue;
    result->lanes[0] = number;
    result->position = lane->extreme.cell;
  }
}

void lanes_fold(const ReduceSignature *signature, const void *sets, int64_t count, LaneTotals *totals) {
  if (signature->kind == REDUCE_SUM) {
    fold_sums(signature, sets, count, totals);
  } else {
    fold_extremes(signature, sets, count, &totals->result);
  }
}

Reduction lanes_result(const LaneTotals *totals) {
  Reduction result = totals->result;
  for (int k = 0; k < REDUCE_MAX_LANES; k++) {
    if (totals->lost[k] != 0 && isfinite(totals->lost[k])) result.lanes[k].real += totals->lost[k];
  }
  return result;
}
