// A radix sort, from the lowest digit up. Each pass counts the digits in each tile, scans that table, and scatters.
// The table goes by line, then digit, then tile, so that keys stay within their lines.
#include "ops/sort_radix.h"

#include <sys/param.h>
#include <unistd.h>

#include "ops/scan.h"
#include "ops/tuning.h"

enum { MANY_KEYS = 1 << 21, LONG_LINE = 1 << 16, TILES_PER_CORE = 32 };
// A team has an invocation for each digit. Its tiles are whole batches, and grow so that the table stays small.
enum { TEAM = 256, TILE_GRAIN = 4096, WANTED_TILES = 2048 };

typedef struct {
  const char *file;
  int group_size;
  int team;                        // invocations that share a tile
  int shortest_tile, longest_tile; // in keys
  int digit_bits;
  bool quads;
} SortMethod;

static const SortMethod teams = {"shaders/sort_teams.glsl", TEAM, TEAM, TILE_GRAIN, 64 * TILE_GRAIN, 8, false};
// The longest tile takes half of llvmpipe's loop turns.
static const SortMethod runs = {"shaders/sort_runs.glsl", 8, 1, 2048, 131072, 8, true};
// Three passes for each 32 bits in place of four. Only many keys repay its counters, and its slower compile.
static const SortMethod long_runs = {"shaders/sort_runs.glsl", 8, 1, 16384, 131072, 11, true};

typedef struct {
  const SortMethod *method;
  int64_t tile, tiles; // of a line
  int shift;
  SortJob job;
} DigitPass;

enum { KEYS, VALUES, SORTED_KEYS, SORTED_VALUES, TABLE, COUNT, SHIFT, TILING, BY_TILES, WINDOW };

int64_t sort_window(const SortJob *job) {
  return window_elements(MAX(job->from.keys->type->bytes, job->to.values ? job->to.values->type->bytes : 0));
}

// A batch is little longer than the lines, if there are several.
static int choose_items(Lines lines) {
  int items = library_tuning()->sort->items;
  while (lines.outer > 1 && items > 2 && TEAM * items / 2 >= lines.length) items /= 2;
  return items;
}

static void write_items(Text *text, const void *variant) {
  int items = *(const int *)variant;
  text_printf(text, "#define ITEMS %d\n", items);
  define_repeat(text, "EACH_ITEM", "k", items);
}

// llvmpipe, which the tests ask for subgroups, has them 8 wide but reports no width.
static const char *ranking_file(void) {
  int width = device_info()->subgroup_width;
  bool votes = team_has_subgroups() && (width == 0 || (width >= 8 && width <= 64));
  return votes ? "shaders/sort_rank_ballots.glsl" : "shaders/sort_rank_splits.glsl";
}

// One line of bytes is written afresh from the table.
static bool moves_keys(const SortJob *job) {
  return job->to.keys && (job->to.keys->type->bytes > 1 || job->lines.outer > 1);
}

// It walks its keys twice, within llvmpipe's loop turns.
static bool is_alone(const DigitPass *pass) {
  return pass->method == &runs && pass->tiles == 1 && pass->tile <= runs.longest_tile / 2 &&
         pass->job.from.keys->type->bytes > 1;
}

static Program *pass_program(const DigitPass *pass, bool counts) {
  const SortJob *job = &pass->job;
  bool has_values = !counts && job->to.values, in_teams = pass->method == &teams;
  const ElementType *key = raw_type(job->from.keys->type),
                    *value = has_values ? raw_type(job->to.values->type) : TYPE_UINT;
  const Slot slots[] = {
      [KEYS] = {"keys", SLOT_READ, key, .quads = pass->method->quads},
      [VALUES] = {"values", SLOT_READ, value},
      [SORTED_KEYS] = {"sorted_keys", SLOT_WRITE, key},
      [SORTED_VALUES] = {"sorted_values", SLOT_WRITE, value},
      [TABLE] = {"table", counts ? SLOT_WRITE : SLOT_READ, TYPE_INT},
      [COUNT] = {"count", .glsl_type = "int"},
      [SHIFT] = {"shift", .glsl_type = "int"},
      [TILING] = {"tiling", .glsl_type = "ivec4"},
      [BY_TILES] = {"by_tiles", .glsl_type = "uvec2"},
      [WINDOW] = {"window", .glsl_type = "ivec2"},
  };
  return recipe_program(&(Recipe){
      .label = "gpu.sort",
      .group_size = pass->method->group_size,
      .files = {"shaders/sort_order.glsl", "shaders/sort_tiles.glsl", "shaders/team.glsl",
                in_teams ? "shaders/sort_batch.glsl" : NULL, in_teams && !counts ? ranking_file() : NULL,
                pass->method->file},
      .write = in_teams ? write_items : NULL,
      .variant = &(int){choose_items(job->lines)},
      .variant_bytes = sizeof(int),
      .slots = slots,
      .slot_count = COUNT_OF(slots),
      .defines = {SORT_DEFINES(job, !counts && moves_keys(job), has_values),
                  {"COUNTS", counts},
                  {"ALONE", is_alone(pass)},
                  {"WIDE_SUBGROUPS", device_info()->subgroup_width > 32},
                  {"DIGIT_BITS", pass->method->digit_bits}},
      .team = pass->method->team,
  });
}

// Counts into the table, or scatters by it. Keys may go anywhere, so a scatter runs for each window of the results.
static bool run_tiles(const DigitPass *pass, Buffer *table, bool counts) {
  Program *program = pass_program(pass, counts);
  if (!program) return false;
  SortColumns from = pass->job.from, to = pass->job.to;
  int64_t total = from.keys->size, window = sort_window(&pass->job), lines = pass->job.lines.outer;
  int64_t stride = total <= window ? total : window / pass->tile * pass->tile;
  program_bind(program, TABLE, table);
  program_set_int(program, SHIFT, pass->shift);
  program_set_divisor(program, BY_TILES, (int32_t)pass->tiles);
  for (int64_t target = 0; target < (counts ? 1 : total); target += window) {
    int64_t room = MIN(window, total - target);
    program_bind_range(program, SORTED_KEYS, to.keys ? to.keys : to.values, target, room);
    program_bind_range(program, SORTED_VALUES, to.values ? to.values : to.keys, target, room);
    program_set(program, WINDOW, (int32_t[]){(int32_t)target, (int32_t)room});
    for (int64_t first = 0; first < total; first += stride) {
      int64_t count = MIN(stride, total - first), tiles = lines * divide_rounding_up(count / lines, pass->tile);
      program_bind_range(program, KEYS, from.keys, first, count);
      program_bind_range(program, VALUES, from.values ? from.values : from.keys, first, count);
      program_set_int(program, COUNT, (int32_t)(count / lines));
      program_set(
          program, TILING,
          (int32_t[]){(int32_t)pass->tile, (int32_t)pass->tiles, (int32_t)(first / pass->tile), (int32_t)tiles});
      if (!program_run_groups(program, divide_rounding_up(tiles * pass->method->team, pass->method->group_size)))
        return false;
    }
  }
  return true;
}

static bool write_bytes(const DigitPass *pass, Buffer *starts) {
  enum { RESULT, STARTS, RESULT_COUNT, FIRST_INDEX, TILE_COUNT };
  enum { GROUP_SIZE = 64, QUADS_EACH = 64 };
  const Slot slots[] = {
      [RESULT] = {"sorted_keys", SLOT_WRITE, TYPE_BYTE, .quads = true},
      [STARTS] = {"table", SLOT_READ, TYPE_INT},
      [RESULT_COUNT] = {"count", .glsl_type = "int"},
      [FIRST_INDEX] = {"first_index", .glsl_type = "int"},
      [TILE_COUNT] = {"tiles", .glsl_type = "int"},
  };
  Program *program =
      recipe_program(&(Recipe){.label = "gpu.sort",
                               .files = {"shaders/sort_bytes.glsl"},
                               .group_size = GROUP_SIZE,
                               .slots = slots,
                               .slot_count = COUNT_OF(slots),
                               .defines = {{"QUADS_EACH", QUADS_EACH}, {"DESCENDING", pass->job.descending}}});
  if (!program) return false;
  program_bind(program, STARTS, starts);
  program_set_int(program, TILE_COUNT, (int32_t)pass->tiles);
  Buffer *keys = pass->job.to.keys;
  for (int64_t first = 0, window = window_elements(1); first < keys->size; first += window) {
    int64_t count = MIN(window, keys->size - first);
    program_bind_range(program, RESULT, keys, first, count);
    program_set_int(program, RESULT_COUNT, (int32_t)count);
    program_set_int(program, FIRST_INDEX, (int32_t)first);
    if (!program_run_groups(program, divide_rounding_up(count, (int64_t)4 * QUADS_EACH * GROUP_SIZE))) return false;
  }
  return true;
}

static bool scatter(const DigitPass *pass, Buffer *starts) {
  const SortJob *job = &pass->job;
  if (moves_keys(job)) return run_tiles(pass, starts, false);
  return (!job->to.keys || write_bytes(pass, starts)) && (!job->to.values || run_tiles(pass, starts, false));
}

// Long tiles write long runs, so a CPU gets just enough to keep its cores busy.
// An odd multiple of 256 keys spreads the lanes over more cache sets.
static int64_t choose_tile(const SortMethod *method, int64_t keys) {
  static int64_t cores;
  if (method == &teams) return MIN(method->longest_tile, roundup(divide_rounding_up(keys, WANTED_TILES), TILE_GRAIN));
  if (!cores) cores = sysconf(_SC_NPROCESSORS_ONLN);
  int64_t wanted = (divide_rounding_up(keys, cores * TILES_PER_CORE * 256) | 1) * 256;
  return MAX(method->shortest_tile, MIN(method->longest_tile, wanted));
}

static DigitPass plan_passes(const SortJob *job) {
  const Buffer *keys = job->from.keys;
  int64_t length = job->lines.length;
  bool is_long = keys->size >= MANY_KEYS && length >= LONG_LINE && keys->type->bytes > 1;
  DigitPass pass = {library_tuning()->team > 1 ? &teams : is_long ? &long_runs : &runs, .job = *job};
  pass.tile = choose_tile(pass.method, keys->size);
  pass.tiles = divide_rounding_up(length, pass.tile);
  // Neighbouring lanes wait for each other, so a line's last tile should be no shorter than the rest.
  if (job->lines.outer > 1 && pass.method != &teams) pass.tile = divide_rounding_up(length, pass.tiles);
  return pass;
}

static Buffer *create_like(const Buffer *model) { return buffer_create(model->type, model->shape); }

bool sort_by_digits(const SortJob *job) {
  DigitPass pass = plan_passes(job);
  // No digit spans two words.
  int bits = pass.method->digit_bits, key_bits = 8 * job->from.keys->type->bytes;
  int per_word = (int)divide_rounding_up(MIN(key_bits, 32), bits), passes = per_word * (key_bits > 32 ? 2 : 1);
  Buffer *counts = buffer_create(TYPE_INT, shape_grid(is_alone(&pass) ? 1 : job->lines.outer << bits, pass.tiles));
  Buffer *starts = counts ? buffer_create(TYPE_INT, counts->shape) : NULL;
  // The passes write `spare` and `own` by turns, and end in the results. Those are `own`, unless they have no keys.
  SortColumns to = job->to, spare = {NULL}, own = to;
  bool ok = starts != NULL;
  if (ok && passes > 1) {
    ok = (spare.keys = create_like(job->from.keys)) && (!to.values || (spare.values = create_like(to.values))) &&
         (to.keys || (own.keys = create_like(job->from.keys)));
  }
  for (int done = 0; ok && done < passes; done++) {
    pass.shift = 32 * (done / per_word) + bits * (done % per_word);
    pass.job.to = done == passes - 1 ? to : (passes - done) % 2 ? own : spare;
    if (!is_alone(&pass))
      ok = run_tiles(&pass, counts, true) && scan_buffer(starts, counts, &(ScanOptions){.exclusive = true});
    ok = ok && scatter(&pass, starts);
    pass.job.from = pass.job.to;
  }
  buffer_release(counts);
  buffer_release(starts);
  buffer_release(spare.keys);
  buffer_release(spare.values);
  if (!to.keys) buffer_release(own.keys);
  return ok;
}
