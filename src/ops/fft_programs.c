#include "ops/fft_programs.h"

#include <math.h>
#include <sys/param.h>

#include "base/embedded.h"
#include "device/device.h"
#include "ops/fft_butterfly.h"
#include "ops/recipe.h"

// The slots that both shaders start with.
enum { SOURCE, RESULT, INNER, BY_INNER, CONJUGATOR, SCALE, UNIT, COMMON_SLOTS };

static void set_real(Program *program, int slot, const Buffer *result, double value) {
  program_set(program, slot, result->type == TYPE_DOUBLE2 ? (const void *)&value : &(float){(float)value});
}

// Completes a recipe, whose slots have room for the common ones, and binds those. Roots are of unity's `period`.
static Program *prepare(Recipe recipe, Slot *slots, Buffer *result, Buffer *source, FftLines lines, int64_t period) {
  const char *real = result->type->component->glsl;
  const FftPass *pass = recipe.variant;
  FftStores stores = pass ? pass->stores : STORES_SINGLY;
  bool as_doubles = stores || (result->type == TYPE_FLOAT2 && device_tuning()->stores_as_doubles);
  slots[SOURCE] = (Slot){"source", SLOT_READ, source->type};
  slots[RESULT] =
      (Slot){"result", SLOT_WRITE, as_doubles ? TYPE_DOUBLE : result->type, .quads = stores != STORES_SINGLY};
  slots[INNER] = (Slot){"inner", .glsl_type = "int"};
  slots[BY_INNER] = (Slot){"by_inner", .glsl_type = "uvec2"};
  slots[CONJUGATOR] = (Slot){"conjugator", .glsl_type = real};
  slots[SCALE] = (Slot){"scale", .glsl_type = real};
  slots[UNIT] = (Slot){"unit", .glsl_type = real};
  recipe.label = "gpu.fft";
  recipe.slots = slots;
  recipe.defines[1] = (Define){"IN_DOUBLES", result->type == TYPE_DOUBLE2};
  recipe.defines[2] = (Define){"SOURCE_IS_COMPLEX", source->type->components == 2};
  recipe.defines[3] = (Define){"STORES", stores};
  recipe.defines[4] = (Define){"STORES_DOUBLES", as_doubles};
  Program *program = recipe_program(&recipe);
  if (!program) return NULL;
  buffer_clear_taint(result);
  program_set_work(program, 4 * result->size);
  program_bind(program, SOURCE, source);
  program_bind(program, RESULT, result);
  program_set_int(program, INNER, lines.inner);
  program_set_divisor(program, BY_INNER, lines.inner);
  // An inverse transform is the conjugate of the conjugate's transform.
  set_real(program, CONJUGATOR, result, lines.is_inverse ? -1 : 1);
  set_real(program, SCALE, result, lines.scale);
  set_real(program, UNIT, result, M_PI_2 / (double)period);
  return program;
}

static void write_stage(Text *text, const FftPass *pass, int stage, int span) {
  static const char *const macros[] = {"RADIX",      "SPAN",      "TURNS",   "BY_COLUMNS",        "EACH_TURN",
                                       "EACH_POINT", "BUTTERFLY", "TWIDDLE", "EACH_RESULT_BEFORE"};
  int radix = pass->radix[stage];
  bool is_last = stage == pass->stages - 1;
  text_printf(text, "#define RADIX %d\n#define SPAN %d\n#define TURNS %d\n#define BY_COLUMNS %d\n", radix, span,
              fft_turns(pass, stage), is_last ? pass->stores_by_columns : pass->loads_by_columns);
  define_repeat(text, "EACH_TURN", "turn", fft_turns(pass, stage));
  define_repeat(text, "EACH_POINT", "point", radix);
  define_repeat(text, "EACH_RESULT_BEFORE", "index", stage ? fft_turns(pass, stage - 1) * pass->radix[stage - 1] : 0);
  fft_define_butterfly(text, radix);
  fft_define_twiddle(text, is_last && !pass->has_rest ? 0 : radix, is_last && stage > 0);
  text_append(text, embedded_text("shaders/fft_stage.glsl"));
  for (int i = 0; i < COUNT_OF(macros); i++) text_printf(text, "#undef %s\n", macros[i]);
}

static void write_pass(Text *text, const void *variant) {
  const FftPass *pass = variant;
  int held = 0;
  for (int stage = 0; stage < pass->stages; stage++) held = MAX(held, fft_turns(pass, stage) * pass->radix[stage]);
  text_printf(text, "#define LENGTH %d\n#define COLUMNS %d\n#define HELD %d\n#define TILE_BY_COLUMNS %d\n",
              pass->length, pass->columns, held, pass->loads_by_columns);
  text_append(text, embedded_text("shaders/fft_roots.glsl"));
  text_append(text, embedded_text("shaders/fft_pass.glsl"));
  text_append(text, "void gh_main() {\n");
  for (int stage = 0, span = 1; stage < pass->stages; span *= pass->radix[stage++])
    write_stage(text, pass, stage, span);
  text_append(text, "}\n");
}

bool fft_run_pass(Buffer *result, Buffer *source, const FftPass *pass, FftLines lines) {
  enum { COLUMNS = COMMON_SLOTS, SOURCE_STRIDE, BY_SOURCE_STRIDE, REST, BY_REST };
  Slot slots[] = {
      [COLUMNS] = {"columns", .glsl_type = "int"},
      [SOURCE_STRIDE] = {"source_stride", .glsl_type = "int"},
      [BY_SOURCE_STRIDE] = {"by_source_stride", .glsl_type = "uvec2"},
      [REST] = {"rest", .glsl_type = "int"},
      [BY_REST] = {"by_rest", .glsl_type = "uvec2"},
  };
  Recipe recipe = {.group_size = pass->group_size,
                   .needs_work_groups = pass->stages > 1,
                   .slot_count = COUNT_OF(slots),
                   .defines = {{"STAGES", pass->stages}},
                   .write = write_pass,
                   .variant = pass,
                   .variant_bytes = sizeof *pass};
  Program *program = prepare(recipe, slots, result, source, lines, lines.length);
  if (!program) return false;
  int rest = lines.length / pass->length, columns = (int)(result->size / pass->length);
  program_set_int(program, COLUMNS, columns);
  program_set_int(program, SOURCE_STRIDE, rest * lines.inner);
  program_set_divisor(program, BY_SOURCE_STRIDE, rest * lines.inner);
  program_set_int(program, REST, rest);
  program_set_divisor(program, BY_REST, rest);
  return program_run_groups(program, divide_rounding_up(columns, pass->columns));
}

bool fft_run_chirp(Buffer *result, Buffer *source, Buffer *spectrum, ChirpStep step, FftLines lines) {
  enum { SPECTRUM = COMMON_SLOTS, CELLS, POINTS, PADDED, BY_LENGTH, RECIPROCAL, GROUP_SIZE = 256 };
  Slot slots[] = {
      [SPECTRUM] = {"spectrum", SLOT_READ, result->type}, [CELLS] = {"cells", .glsl_type = "int"},
      [POINTS] = {"points", .glsl_type = "int"},          [PADDED] = {"padded", .glsl_type = "int"},
      [BY_LENGTH] = {"by_length", .glsl_type = "uvec2"},  [RECIPROCAL] = {"reciprocal", .glsl_type = "uvec2"},
  };
  Recipe recipe = {.files = {"shaders/fft_roots.glsl", "shaders/fft_chirp.glsl"},
                   .group_size = GROUP_SIZE,
                   .is_brief = true,
                   .slot_count = COUNT_OF(slots),
                   .defines = {{"STEP", step}}};
  int64_t period = 2 * (int64_t)lines.length;
  Program *program = prepare(recipe, slots, result, source, lines, period);
  if (!program) return false;
  uint64_t reciprocal = UINT64_MAX / (uint64_t)period;
  program_bind(program, SPECTRUM, spectrum);
  program_set_int(program, CELLS, (int32_t)result->size);
  program_set_int(program, POINTS, lines.length);
  program_set_int(program, PADDED, (int32_t)spectrum->size);
  program_set_divisor(program, BY_LENGTH, step == CHIRP_CROP ? lines.length : (int32_t)spectrum->size);
  program_set(program, RECIPROCAL, (uint32_t[]){(uint32_t)reciprocal, (uint32_t)(reciprocal >> 32)});
  return program_run_groups(program, divide_rounding_up(result->size, GROUP_SIZE));
}
