#include "ops/reduce_pass.h"

#include <string.h>
#include <sys/param.h>

#include "ops/associative.h"
#include "ops/recipe.h"
#include "ops/reduce_lanes.h"

// As in shaders/reduce.glsl. The totals or the results come last.
enum { GRID, WALK, SIZES, BY_COLUMNS, BY_PARTS, BY_INNER, ZERO, HAS_ZERO, PARTIALS, TARGETS };

// All that a program depends on, besides the reducer. It is compared as bytes.
typedef struct {
  int32_t width, team, group_size, sets, sure_cells, short_row, is_brief, merges, is_far, result_count, double_results;
} Form;

struct PassProgram {
  Form form;
  Program *program;
  struct PassProgram *next;
};

static bool is_ordered(const Reducer *reducer) { return reducer->signature.kind == REDUCE_ORDERED; }

static bool needs_user(const Reducer *reducer, const Pass *pass) { return !pass->partials || is_ordered(reducer); }

static int64_t cells_of(Lines lines) { return lines.outer * lines.length * lines.inner; }

bool pass_may_pack(const Pass *pass) {
  for (int i = 0; i < pass->result_count; i++) {
    if (!pass->results[i]->type->glsl_quad) return false;
  }
  return true;
}

static bool packs(const Pass *pass) { return pass->finishes && pass->plan.sets > 1 && pass_may_pack(pass); }

static Form form_of(const Pass *pass) {
  const PassPlan *plan = &pass->plan;
  Form form = {plan->width,      plan->team,      plan->group_size, plan->sets,
               plan->sure_cells, plan->short_row, plan->is_brief,   .merges = pass->partials != NULL};
  form.is_far = cells_of(pass->lines) > INT32_MAX;
  form.result_count = pass->finishes ? pass->result_count : 0;
  for (int i = 0; i < form.result_count; i++)
    form.double_results |= (pass->results[i]->type->scalar == SCALAR_DOUBLE) << i;
  return form;
}

// Returns how many there are.
static int list_slots(const Reducer *reducer, const Pass *pass, Slot *slots) {
  static const char *const names[REDUCE_MAX_RESULTS] = {"gh_result_0", "gh_result_1", "gh_result_2", "gh_result_3",
                                                        "gh_result_4", "gh_result_5", "gh_result_6", "gh_result_7"};
  const ElementType *lane = is_ordered(reducer) ? reducer->signature.results[0] : TYPE_UINT;
  bool quads = !is_ordered(reducer);
  const Slot common[TARGETS + 1] = {
      [GRID] = {"gh_grid", .glsl_type = "ivec4"},
      [WALK] = {"gh_walk", .glsl_type = "ivec4"},
      [SIZES] = {"gh_sizes", .glsl_type = "ivec3"},
      [BY_COLUMNS] = {"gh_by_columns", .glsl_type = "uvec2"},
      [BY_PARTS] = {"gh_by_parts", .glsl_type = "uvec2"},
      [BY_INNER] = {"gh_by_inner", .glsl_type = "uvec2"},
      [ZERO] = {"gh_start", .glsl_type = lane->glsl},
      [HAS_ZERO] = {"gh_has_start", .glsl_type = "bool"},
      [PARTIALS] = pass->partials ? (Slot){"gh_partials", SLOT_READ, lane, .quads = quads}
                                  : (Slot){"gh_no_partials", .glsl_type = "int"},
      [TARGETS] = {"gh_totals", SLOT_WRITE, lane, .quads = quads},
  };
  memcpy(slots, common, sizeof common);
  if (!pass->finishes) return TARGETS + 1;
  for (int i = 0; i < pass->result_count; i++) {
    const ElementType *type = pass->results[i]->type;
    slots[TARGETS + i] =
        (Slot){names[i], SLOT_WRITE, is_ordered(reducer) ? type : type->component, .quads = packs(pass)};
  }
  return TARGETS + pass->result_count;
}

typedef struct {
  const Reducer *reducer;
  const Pass *pass;
} Variant;

// gh_give_N(index, value) stores a result, or keeps it for gh_store_packs to store with the other sets'.
static void write_text(Text *text, const void *variant) {
  const Pass *pass = ((const Variant *)variant)->pass;
  lanes_write_sets(text, pass->plan.sets);
  define_repeat(text, "EACH_SHORT_STEP", "n", pass->plan.short_row);
  for (int i = 0; pass->finishes && i < pass->result_count; i++) {
    if (packs(pass)) {
      text_printf(text,
                  "gh_result_%d_pack gh_pack_%d;\n#define gh_give_%d(index, value) gh_pack_%d[gh_this_set] = value\n",
                  i, i, i, i);
    } else {
      text_printf(text, "#define gh_give_%d(index, value) gh_result_%d_store(index, value)\n", i, i);
    }
  }
  text_append(text, "void gh_store_packs(int index) {\n");
  for (int i = 0; packs(pass) && i < pass->result_count; i++)
    text_printf(text, "  gh_result_%d_store(index, gh_pack_%d);\n", i, i);
  text_append(text, "}\n");
  lanes_write(text, &((const Variant *)variant)->reducer->signature, pass->finishes ? pass->results : NULL);
}

static Program *build(const Reducer *reducer, const Pass *pass, Form form, const char *directives, const char *fault) {
  Slot slots[TARGETS + REDUCE_MAX_RESULTS];
  // An invocation that finishes a line by itself takes the values in the order that a loop does.
  bool ordered = is_ordered(reducer), regroups = ordered && (form.team > 1 || form.result_count == 0);
  UserCode user = {.directives = directives};
  if (needs_user(reducer, pass)) user.code = reducer->desc.user;
  return recipe_build(&(Recipe){
      .label = reducer->desc.label,
      .files = {"shaders/team.glsl", ordered ? "shaders/associative.glsl" : NULL,
                ordered ? "shaders/reduce_ordered.glsl" : NULL, "shaders/reduce.glsl"},
      .group_size = form.group_size,
      .cell_width = needs_user(reducer, pass) ? form.width : 0,
      .team = form.team,
      .is_brief = form.is_brief && !user.code.source.has_bounded_loops && lanes_count(&reducer->signature) <= 4,
      .version = reducer->desc.version,
      .slots = slots,
      .slot_count = list_slots(reducer, pass, slots),
      .defines = {{"WIDTH", form.width},
                  {"SURE_CELLS", form.sure_cells},
                  {"SHORT_ROW", form.short_row},
                  {"MERGES", form.merges},
                  {"SPREADS", reducer->tuning->spreads_lanes && form.sets > 1 && !form.is_brief},
                  {"IS_FAR", form.is_far},
                  {"FINISHES", form.result_count > 0},
                  {"RESULTS", form.result_count},
                  {"TRIES_EXTREMES", regroups}},
      .write = write_text,
      .variant = &(Variant){reducer, pass},
      .user = &user,
      .faults = {ordered ? fault : NULL},
  });
}

static Program *create(const Reducer *reducer, const Pass *pass, Form form) {
  if (form.is_far && !device_info()->int64) {
    error_set("%s: a reduction of 2^31 cells or more needs 64-bit integers, and the device has none",
              reducer->desc.label);
    return NULL;
  }
  Text directives = {0}, fault = {0};
  text_append(&directives, reducer->desc.directives);
  if (form.is_far) text_append(&directives, "#define GH_CROSSES_RANGES\n");
  lanes_declare(&directives, &reducer->signature);
  fault_append_literal(&fault, reducer->desc.label);
  text_append(&fault, ": gpu.reduce" NOT_ASSOCIATIVE);
  bool is_written = text_string(&directives) && text_string(&fault);
  Program *program = is_written ? build(reducer, pass, form, text_string(&directives), text_string(&fault)) : NULL;
  text_free(&directives);
  text_free(&fault);
  return program;
}

Program *pass_program(Reducer *reducer, const Pass *pass) {
  Form form = form_of(pass);
  for (const struct PassProgram *kept = reducer->programs; kept; kept = kept->next) {
    if (memcmp(&kept->form, &form, sizeof form) == 0) return kept->program;
  }
  struct PassProgram *made = memory_zeroed(sizeof *made);
  Program *program = made ? create(reducer, pass, form) : NULL;
  if (!program) {
    free(made);
    return NULL;
  }
  *made = (struct PassProgram){form, program, reducer->programs};
  reducer->programs = made;
  return program;
}

void pass_release_programs(Reducer *reducer) {
  for (struct PassProgram *kept; (kept = reducer->programs); free(kept)) {
    reducer->programs = kept->next;
    program_release(kept->program);
  }
}

static void set_geometry(Program *program, const Pass *pass, int64_t invocations) {
  const PassPlan *plan = &pass->plan;
  int64_t block = pass->lines.length * pass->lines.inner, period = plan->columns * plan->width;
  int64_t span = period * plan->steps, turn_positions = period / pass->lines.inner;
  program_set(
      program, GRID,
      (int32_t[]){(int32_t)plan->columns, (int32_t)plan->padded_parts, (int32_t)plan->parts - 1, (int32_t)invocations});
  program_set(program, WALK,
              (int32_t[]){(int32_t)span, (int32_t)(block - (plan->parts - 1) * span), (int32_t)turn_positions,
                          (int32_t)(turn_positions * plan->steps)});
  program_set(program, SIZES, (uint32_t[]){(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)pass->lines.inner});
  program_set_divisor(program, BY_COLUMNS, (int32_t)plan->columns);
  program_set_divisor(program, BY_PARTS, (int32_t)plan->padded_parts);
  program_set_divisor(program, BY_INNER, (int32_t)pass->lines.inner);
}

bool pass_run(Reducer *reducer, const UserCode *user, const Pass *pass) {
  const PassPlan *plan = &pass->plan;
  int64_t blocks = plan->short_row ? divide_rounding_up(pass->lines.outer, plan->sets) : pass->lines.outer;
  int64_t invocations = blocks * plan->padded_parts * plan->columns;
  if (invocations > INT32_MAX) return fail("%s: the reduction is too large: split it", reducer->desc.label);
  Program *program = pass_program(reducer, pass);
  if (!program) return false;
  set_geometry(program, pass, invocations);
  program_set_int(program, HAS_ZERO, pass->zero != NULL);
  if (pass->zero) program_set(program, ZERO, pass->zero);
  int targets = pass->finishes ? pass->result_count : 1;
  for (int i = 0; i < targets; i++)
    program_bind(program, TARGETS + i, pass->finishes ? pass->results[i] : pass->totals);
  if (needs_user(reducer, pass)) user->apply(user, program, TARGETS + targets);
  int64_t groups = divide_rounding_up(invocations, plan->group_size);
  bool is_light = !needs_user(reducer, pass) || source_suits_wide_steps(&reducer->desc.user.source);
  program_set_work(program, is_light ? cells_of(pass->lines) : 0);
  if (pass->partials) {
    program_bind(program, PARTIALS, pass->partials);
    return program_run_groups(program, groups);
  }
  reducer->last_program = program;
  program_set_extent(program, pass->run_cells);
  return program_run_range(program, pass->first, cells_of(pass->lines), groups);
}
