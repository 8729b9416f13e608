// A radix sort, from the lowest digit up. Each pass counts the digits in each tile, scans that table, and scatters.
#include "ops/sort.h"

#include <sys/param.h>
#include <unistd.h>

#include "ops/recipe.h"
#include "ops/scan.h"
#include "ops/tuning.h"

enum { FEW_KEYS = 512, MANY_KEYS = 1 << 21, TILES_PER_CORE = 32 };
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

static const SortMethod few = {"shaders/sort_few.glsl", 64, 1, 1, 1, 8, true};
static const SortMethod teams = {"shaders/sort_teams.glsl", TEAM, TEAM, TILE_GRAIN, 64 * TILE_GRAIN, 8, false};
// The longest tile takes half of llvmpipe's loop turns.
static const SortMethod runs = {"shaders/sort_runs.glsl", 8, 1, 2048, 131072, 8, true};
// Three passes for each 32 bits in place of four. Only many keys repay its counters, and its slower compile.
static const SortMethod long_runs = {"shaders/sort_runs.glsl", 8, 1, 16384, 131072, 11, true};

typedef struct {
  const SortMethod *method;
  int64_t tile, tiles;
  int shift;
  SortColumns from, to;
} DigitPass;

enum { KEYS, VALUES, SORTED_KEYS, SORTED_VALUES, TABLE, COUNT, SHIFT, TILE, TILES, FIRST_TILE, WINDOW };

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

// Bytes are written afresh from the table.
static bool moves_keys(const DigitPass *pass) { return pass->from.keys->type->bytes > 1 || pass->method == &few; }

static Program *pass_program(const DigitPass *pass, bool counts) {
  const ElementType *key = pass->from.keys->type;
  bool has_values = !counts && pass->from.values, in_teams = pass->method == &teams;
  const ElementType *value = has_values ? raw_type(pass->from.values->type) : TYPE_UINT;
  const Slot slots[] = {
      [KEYS] = {"keys", SLOT_READ, raw_type(key), .quads = pass->method->quads},
      [VALUES] = {"values", SLOT_READ, value},
      [SORTED_KEYS] = {"sorted_keys", SLOT_WRITE, raw_type(key)},
      [SORTED_VALUES] = {"sorted_values", SLOT_WRITE, value},
      [TABLE] = {"table", counts ? SLOT_WRITE : SLOT_READ, TYPE_INT},
      [COUNT] = {"count", .glsl_type = "int"},
      [SHIFT] = {"shift", .glsl_type = "int"},
      [TILE] = {"tile", .glsl_type = "int"},
      [TILES] = {"tiles", .glsl_type = "int"},
      [FIRST_TILE] = {"first_tile", .glsl_type = "int"},
      [WINDOW] = {"window", .glsl_type = "ivec2"},
  };
  return recipe_program(&(Recipe){
      .label = "gpu.sort",
      .group_size = pass->method->group_size,
      .files = {"shaders/sort_order.glsl", "shaders/team.glsl", in_teams ? "shaders/sort_batch.glsl" : NULL,
                in_teams && !counts ? ranking_file() : NULL, pass->method->file},
      .write = in_teams ? write_items : NULL,
      .variant = &library_tuning()->sort_items,
      .slots = slots,
      .slot_count = COUNT_OF(slots),
      .defines = {{"COUNTS", counts},
                  {"MOVES_KEYS", moves_keys(pass)},
                  {"VALUE_BYTES", has_values ? value->bytes : 0},
                  {"WIDE_SUBGROUPS", device_info()->subgroup_width > 32},
                  {"KEY_BYTES", key->bytes},
                  {"IS_REAL", !key->whole},
                  {"IS_SIGNED", key->lowest < 0},
                  {"DIGIT_BITS", pass->method->digit_bits}},
      .team = pass->method->team,
  });
}

// Counts into the table, or scatters by it. Keys may go anywhere, so a scatter runs for each window of the results.
static bool run_tiles(const DigitPass *pass, Buffer *table, bool counts) {
  Program *program = pass_program(pass, counts);
  if (!program) return false;
  SortColumns from = pass->from, to = pass->to;
  if (!from.values) from.values = from.keys, to.values = to.keys;
  program_bind(program, TABLE, table);
  program_set_int(program, SHIFT, pass->shift);
  program_set_int(program, TILE, (int32_t)pass->tile);
  program_set_int(program, TILES, (int32_t)pass->tiles);
  int64_t total = from.keys->size, window = window_elements(MAX(from.keys->type->bytes, from.values->type->bytes));
  int64_t stride = window / pass->tile * pass->tile;
  for (int64_t target = 0; target < (counts ? 1 : total); target += window) {
    int64_t room = MIN(window, total - target);
    program_bind_range(program, SORTED_KEYS, to.keys, target, room);
    program_bind_range(program, SORTED_VALUES, to.values, target, room);
    program_set(program, WINDOW, (int32_t[]){(int32_t)target, (int32_t)room});
    for (int64_t first = 0; first < total; first += stride) {
      int64_t count = MIN(stride, total - first),
              invocations = divide_rounding_up(count, pass->tile) * pass->method->team;
      program_bind_range(program, KEYS, from.keys, first, count);
      program_bind_range(program, VALUES, from.values, first, count);
      program_set_int(program, COUNT, (int32_t)count);
      program_set_int(program, FIRST_TILE, (int32_t)(first / pass->tile));
      if (!program_run_groups(program, divide_rounding_up(invocations, pass->method->group_size))) return false;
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
  Program *program = recipe_program(&(Recipe){.label = "gpu.sort",
                                              .files = {"shaders/sort_bytes.glsl"},
                                              .group_size = GROUP_SIZE,
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots),
                                              .defines = {{"QUADS_EACH", QUADS_EACH}}});
  if (!program) return false;
  program_bind(program, STARTS, starts);
  program_set_int(program, TILE_COUNT, (int32_t)pass->tiles);
  Buffer *keys = pass->to.keys;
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
  if (moves_keys(pass)) return run_tiles(pass, starts, false);
  return write_bytes(pass, starts) && (!pass->from.values || run_tiles(pass, starts, false));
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

static const SortMethod *choose_method(const Buffer *keys) {
  if (library_tuning()->team > 1) return &teams;
  return keys->size >= MANY_KEYS && keys->type->bytes > 1 ? &long_runs : &runs;
}

static bool sort_by_digits(SortColumns sorted, SortColumns source, SortColumns spare, int key_bits) {
  DigitPass pass = {.method = choose_method(source.keys), .from = source};
  // No digit spans two words.
  int bits = pass.method->digit_bits;
  int per_word = (int)divide_rounding_up(MIN(key_bits, 32), bits), passes = per_word * (key_bits > 32 ? 2 : 1);
  pass.tile = choose_tile(pass.method, source.keys->size);
  pass.tiles = divide_rounding_up(source.keys->size, pass.tile);
  Buffer *counts = buffer_create(TYPE_INT, shape_grid(1 << bits, pass.tiles));
  Buffer *starts = counts ? buffer_create(TYPE_INT, counts->shape) : NULL;
  bool ok = starts != NULL;
  for (int done = 0; ok && done < passes; done++) {
    pass.shift = 32 * (done / per_word) + bits * (done % per_word);
    pass.to = (passes - done) % 2 ? sorted : spare;
    ok = run_tiles(&pass, counts, true) && scan_buffer(starts, counts, &(ScanOptions){.exclusive = true}) &&
         scatter(&pass, starts);
    pass.from = pass.to;
  }
  buffer_release(counts);
  buffer_release(starts);
  return ok;
}

bool sort_columns(SortColumns sorted, SortColumns source, int key_bits) {
  if (source.keys->size <= FEW_KEYS)
    return run_tiles(&(DigitPass){&few, 1, .from = source, .to = sorted}, source.keys, false);
  if (source.keys->type->bytes == 1) return sort_by_digits(sorted, source, sorted, key_bits);
  SortColumns spare = {buffer_create(source.keys->type, source.keys->shape)};
  if (spare.keys && source.values) spare.values = buffer_create(source.values->type, source.values->shape);
  bool ok = spare.keys && (spare.values || !source.values) && sort_by_digits(sorted, source, spare, key_bits);
  buffer_release(spare.keys);
  buffer_release(spare.values);
  return ok;
}
