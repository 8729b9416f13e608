// Reduce, then scan: single-pass scans need groups to wait on one another, which OpenGL does not promise.
#include "ops/scan.h"

#include <sys/param.h>

#include "base/embedded.h"
#include "ops/associative.h"
#include "ops/recipe.h"
#include "ops/tuning.h"

// As in shaders/scan.glsl.
typedef enum { CHECK_NONE, CHECK_SIGNED, CHECK_UNSIGNED, CHECK_NARROWING } Check;

typedef struct {
  int group_size;
  int team; // invocations that share a tile through shared memory
  int run;  // elements for each invocation, a multiple of 4
} Tiling;

// The pairs are those of shaders/float_pairs.glsl.
enum { BY_ADDING, BY_PAIRS, BY_OP };

// What totals are carried in, and how they are combined. It is compared as bytes.
typedef struct {
  const ElementType *type;
  int64_t method;
} Sums;

typedef struct {
  Buffer *source;
  Sums sums;
  const ScanOptions *options;
  const char *overflow, *not_associative; // the faults
  Lines lines;
  Tiling tiling;
} Level;

static bool has_one_line(const Level *level) { return level->lines.length == level->source->size; }

// The tiles of a line that have another after them.
static int64_t carried_tiles(Lines lines, Tiling tiling) {
  return (lines.length - 1) / MAX((int64_t)tiling.run * tiling.team, 1);
}

const ElementType *scan_op_type(const ElementType *result) {
  return result->whole && result != TYPE_BOOL && device_info()->int64 ? TYPE_LONG : result;
}

static Sums choose_sums(const ElementType *result, bool has_op) {
  if (has_op) return (Sums){scan_op_type(result), BY_OP};
  if (result != TYPE_FLOAT) return (Sums){result, BY_ADDING};
  return device_info()->slow_doubles ? (Sums){TYPE_FLOAT4, BY_PAIRS} : (Sums){TYPE_DOUBLE, BY_ADDING};
}

static void write_sums(Text *text, const void *variant) {
  const Sums *sums = variant;
  if (sums->method == BY_OP) {
    associative_write(text, sums->type);
    return;
  }
  team_write_type(text, sums->type);
  if (sums->method == BY_PAIRS) text_append(text, embedded_text("shaders/float_pairs.glsl"));
  text_printf(text, "#define team_combine(a, b) %s\n", sums->method == BY_PAIRS ? "pairs_plus(a, b)" : "((a) + (b))");
}

static Tiling choose_tiling(const Level *level) {
  enum { LONGEST_RUN = 16384 };
  const Buffer *source = level->source;
  const UserCode *op = level->options->op;
  // A run's calls share llvmpipe's budget of loop turns.
  if (op && op->code.source.loops) return (Tiling){64, 1, 16};
  int team = library_tuning()->team;
  if (team > 1 && has_one_line(level)) return (Tiling){team, team, source->type->bytes > 4 ? 4 : 16};
  // On a CPU a dispatch costs as much as a thousand elements in one lane. Runs that are no power of two long keep
  // the lanes in different cache sets.
  bool sums_in_float = source->type->components > 1 || (op && source->type == TYPE_FLOAT);
  Lines lines = level->lines;
  if (!has_one_line(level) && !sums_in_float) {
    // Enough lines need no carries, unless a GPU would then read far apart.
    bool is_busy = lines.outer * lines.inner >= device_tuning()->busy_invocations / 4 && (team == 1 || lines.inner > 1);
    if (is_busy) return (Tiling){team > 1 ? team : 32, 1, LONGEST_RUN};
  }
  if (team > 1) return (Tiling){team, 1, 16};
  return (Tiling){32, 1, sums_in_float ? 68 : source->size <= 2048 ? 2048 : 272};
}

static Check choose_check(const Level *level, const ElementType *result) {
  if (!level->overflow || !result->whole) return CHECK_NONE;
  if (level->options->op) return result == level->sums.type ? CHECK_NONE : CHECK_NARROWING;
  return result == TYPE_UINT ? CHECK_UNSIGNED : CHECK_SIGNED;
}

enum { SOURCE, RESULT, CARRIES, ZERO, HAS_ZERO, COUNT, NEEDED, RUN, FIRST_TILE, LINES, BY_INNER, BY_TILES };
enum { IS_FIRST_WINDOW = BY_TILES + 1, SINGLE_SOURCE, SINGLE_RESULT };

// Whether rows are moved four elements at a time although they are no multiple of four long.
static bool is_ragged(const Level *level) {
  enum { LEAST_LENGTH = 24, LEAST_SIZE = 1 << 16 };
  Lines lines = level->lines;
  return level->source->type->glsl_quad && lines.outer > 1 && lines.inner == 1 && lines.length % 4 != 0 &&
         lines.length >= LEAST_LENGTH && level->source->size >= LEAST_SIZE && level->source->size <= window_elements(8);
}

static bool run_lines(Program *program, const Level *level, Buffer *result, Buffer *carries) {
  Lines lines = level->lines;
  int64_t carried = carried_tiles(lines, level->tiling), tiles = carried + (carries != NULL),
          count = lines.outer * tiles * lines.inner;
  program_bind(program, SOURCE, level->source);
  program_bind(program, RESULT, result);
  program_bind(program, CARRIES, carries ? carries : level->source);
  if (is_ragged(level)) {
    program_bind(program, SINGLE_SOURCE, level->source);
    program_bind(program, SINGLE_RESULT, result);
  }
  program_set_int(program, FIRST_TILE, carries ? -1 : 0);
  program_set_int(program, COUNT, (int32_t)lines.length);
  program_set_int(program, NEEDED, (int32_t)lines.length - level->options->exclusive);
  program_set(program, LINES, (int32_t[]){(int32_t)lines.inner, (int32_t)tiles, (int32_t)carried, (int32_t)count});
  program_set_divisor(program, BY_INNER, (int32_t)lines.inner);
  program_set_divisor(program, BY_TILES, (int32_t)tiles);
  return program_run_groups(program, divide_rounding_up(count, level->tiling.group_size));
}

// Writes each whole tile's total if there are no `carries`; else every running total.
static bool run_pass(const Level *level, Buffer *result, Buffer *carries) {
  const ScanOptions *options = level->options;
  Buffer *source = level->source;
  Tiling tiling = level->tiling;
  bool is_aligned = has_one_line(level) || (level->lines.inner == 1 && level->lines.length % 4 == 0);
  bool ragged = is_ragged(level), quads = ragged || (source->type->glsl_quad && is_aligned);
  Check check = carries ? choose_check(level, result->type) : CHECK_NONE;
  const Slot slots[] = {
      [SOURCE] = {"source", SLOT_READ, source->type, .quads = quads},
      [RESULT] = {"result", SLOT_WRITE, result->type, .quads = quads && carries},
      [CARRIES] = {"carries", SLOT_READ, level->sums.type},
      [ZERO] = {"zero", .glsl_type = result->type->glsl},
      [HAS_ZERO] = {"has_zero", .glsl_type = "bool"},
      [COUNT] = {"count", .glsl_type = "int"},
      [NEEDED] = {"needed", .glsl_type = "int"},
      [RUN] = {"run", .glsl_type = "int"},
      [FIRST_TILE] = {"first_tile", .glsl_type = "int"},
      [LINES] = {"lines", .glsl_type = "ivec4"},
      [BY_INNER] = {"by_inner", .glsl_type = "uvec2"},
      [BY_TILES] = {"by_tiles", .glsl_type = "uvec2"},
      [IS_FIRST_WINDOW] = {"is_first_window", .glsl_type = "bool"},
      [SINGLE_SOURCE] = {"single_source", SLOT_READ, source->type},
      [SINGLE_RESULT] = {"single_result", SLOT_WRITE, result->type},
  };
  Program *program = recipe_program(&(Recipe){
      .label = "gpu.scan",
      .group_size = tiling.group_size,
      .files = {"shaders/team.glsl", options->op ? "shaders/associative.glsl" : NULL, "shaders/scan.glsl"},
      .team = tiling.team,
      .slots = slots,
      .slot_count = ragged ? COUNT_OF(slots) : SINGLE_SOURCE,
      .defines = {{"TOTALS", !carries},
                  {"ALONG_LINES", !has_one_line(level)},
                  {"HAS_OP", options->op != NULL},
                  {"TRIES_EXTREMES",
                   options->op && (tiling.team > 1) == (carries != NULL)}, // once for each run that is added up

                  {"EXCLUSIVE", carries && options->exclusive},
                  {"CHECK", check},
                  {"PACK", quads ? 4 : 1},
                  {"RAGGED", ragged},
                  {"FLOATS_AS_PAIRS", level->sums.method == BY_PAIRS && source->type == TYPE_FLOAT},
                  {"IS_VECTOR_SUM", level->sums.method == BY_ADDING && source->type->components > 1},
                  {"TEAM_RUN", tiling.team > 1 ? tiling.run : 0}},
      .user = options->op,
      .write = write_sums,
      .variant = &level->sums,
      .variant_bytes = sizeof level->sums,
      .faults = {check ? level->overflow : NULL, level->not_associative},
  });
  if (!program) return false;
  program_set(program, ZERO, options->zero ? options->zero : (char[ELEMENT_MAX_BYTES]){0});
  program_set_int(program, HAS_ZERO, options->zero != NULL);
  program_set_int(program, RUN, tiling.run);
  program_set_int(program, IS_FIRST_WINDOW, true);
  program_set_work(program, options->op ? 0 : source->size);
  if (!has_one_line(level)) return run_lines(program, level, result, carries);
  int64_t tile = (int64_t)tiling.run * tiling.team, total = carries ? source->size : result->size * tile;
  int64_t window = window_elements(MAX(source->type->bytes, result->type->bytes)) / (256 * tile) * (256 * tile);
  for (int64_t first = 0; first < total; first += window) {
    int64_t count = MIN(window, total - first), tiles = divide_rounding_up(count, tile), first_tile = first / tile;
    program_bind_range(program, SOURCE, source, first, count);
    if (carries) {
      // A tile's carry is the running total of the tile before it.
      int before = first > 0;
      program_bind_range(program, RESULT, result, first, count);
      program_set_int(program, FIRST_TILE,
                      window_bind(program, CARRIES, carries, first_tile - before, tiles - !before) - !before);
    } else {
      program_bind_range(program, CARRIES, source, 0, 0);
      program_set_int(program, FIRST_TILE, window_bind(program, RESULT, result, first_tile, tiles));
    }
    program_set_int(program, COUNT, (int32_t)count);
    program_set_int(program, IS_FIRST_WINDOW, first == 0);
    // No exclusive total holds the last element.
    program_set_int(program, NEEDED, (int32_t)count - (options->exclusive && first + count == total));
    if (!program_run_groups(program, divide_rounding_up(tiles * tiling.team, tiling.group_size))) return false;
  }
  return true;
}

static bool scan_level(Buffer *result, Level level) {
  level.tiling = choose_tiling(&level);
  Lines tiles = {level.lines.outer, carried_tiles(level.lines, level.tiling), level.lines.inner};
  Shape carried = shape_flat(tiles.outer * tiles.length * tiles.inner);
  if (tiles.length == 0) return run_pass(&level, result, level.source);
  Buffer *totals = buffer_create(level.sums.type, carried);
  Buffer *carries = totals ? buffer_create(level.sums.type, carried) : NULL;
  Level above = {totals, level.sums, &(ScanOptions){.op = level.options->op}, .not_associative = level.not_associative,
                 .lines = tiles};
  bool ok =
      carries && run_pass(&level, totals, NULL) && scan_level(carries, above) && run_pass(&level, result, carries);
  buffer_release(totals);
  buffer_release(carries);
  return ok;
}

// The text is kept, so that a call allocates nothing.
static const char *describe(Text *message, const char *where, const char *fault) {
  text_clear(message);
  fault_append_literal(message, where);
  text_append(message, fault);
  return text_string(message);
}

bool scan_buffer(Buffer *result, Buffer *source, const ScanOptions *options) {
  static Text overflow, not_associative;
  if (!element_refuse_matrix(source->type, "gpu.scan")) return false;
  Level level = {source, choose_sums(result->type, options->op != NULL), options};
  level.lines = options->lines ? *options->lines : (Lines){1, source->size, 1};
  if (options->where && result->type->whole) {
    describe(&overflow, options->where, ": gpu.scan overflows: a running total does not fit ");
    text_printf(&overflow, "%s; use a %s buffer", result->type->name, result->type == TYPE_LONG ? "double" : "long");
    level.overflow = text_string(&overflow);
    if (!level.overflow) return false;
  }
  if (options->op) {
    level.not_associative = describe(&not_associative, options->where, ": gpu.scan" NOT_ASSOCIATIVE);
    if (!level.not_associative) return false;
  }
  return source->size == 0 || scan_level(result, level);
}
