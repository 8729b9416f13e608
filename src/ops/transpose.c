#include "ops/transpose.h"

#include <sys/param.h>

#include "ops/rearrange.h"
#include "ops/recipe.h"
#include "ops/tuning.h"

// As in shaders/transpose.glsl.
typedef enum { BY_LINES, BY_QUADS, BY_CACHED_TILES, BY_SHARED_TILES } Method;

static const struct {
  int tile, group_size;
} tilings[] = {
    [BY_LINES] = {1, 128}, [BY_QUADS] = {64, 256}, [BY_CACHED_TILES] = {16, 16}, [BY_SHARED_TILES] = {32, 128}};

enum { THIN_SIDE = 16, FEW_ROWS = 7 };

static Method choose_method(const ElementType *type, int64_t short_side, bool in_fours) {
  if (short_side <= THIN_SIDE) return BY_LINES;
  bool shares = library_tuning()->transpose->shares_tiles;
  // Single bytes are stored by atomics, which a GPU does well to avoid too.
  if (type->glsl_quad && in_fours && (!shares || type->bytes == 1)) return BY_QUADS;
  // A wide element is a whole transfer by itself, and a tile of them would not fit in shared memory.
  return shares && type->bytes <= 16 ? BY_SHARED_TILES : BY_CACHED_TILES;
}

// A matrix past the device's reach goes in parts. How many of its `count` lines of `length` does a part take?
static int64_t lines_within_reach(const Buffer *matrix, int64_t count, int64_t length) {
  int64_t window = window_elements(matrix->type->bytes), lines = window / 2 / length;
  if (matrix->size <= window) return count;
  return lines < 4 ? MAX(lines, 1) : lines / 4 * 4;
}

static bool transpose_by_gathering(Buffer *result, Buffer *source, int32_t rows, int32_t columns) {
  enum { SOURCE, RESULT, EXTENT, TILING, BY_STRIP_COLUMNS, BY_BANDS, OLD_RESULT };
  enum { WIDEST_STRIP = 256, GROUP_SIZE = 256 };
  const ElementType *type = raw_type(source->type);
  const TransposeTuning *tuning = library_tuning()->transpose;
  const Slot slots[] = {
      [SOURCE] = {"source", SLOT_READ, type},
      [RESULT] = {"result", SLOT_WRITE, TYPE_UINT, .quads = true},
      [EXTENT] = {"extent", .glsl_type = "ivec2"},
      [TILING] = {"tiling", .glsl_type = "ivec2"},
      [BY_STRIP_COLUMNS] = {"by_strip_columns", .glsl_type = "uvec2"},
      [BY_BANDS] = {"by_bands", .glsl_type = "uvec2"},
      [OLD_RESULT] = {"old_result", SLOT_READ, TYPE_UINT, .quads = true},
  };
  int band = tuning->band;
  Program *program = recipe_program(
      &(Recipe){.label = "gpu.transpose",
                .files = {"shaders/transpose_gather.glsl"},
                .by_cells = true,
                .group_size = GROUP_SIZE,
                .slots = slots,
                .slot_count = OLD_RESULT + tuning->fetches_ahead,
                .defines = {{"BYTES", type->bytes}, {"BAND", band}, {"FETCHES_AHEAD", tuning->fetches_ahead}}});
  if (!program) return false;
  int64_t strips = divide_rounding_up(columns, WIDEST_STRIP);
  int32_t strip_columns = (int32_t)divide_rounding_up(columns, strips), bands = (int32_t)divide_rounding_up(rows, band);
  program_bind(program, SOURCE, source);
  program_bind(program, RESULT, result);
  if (tuning->fetches_ahead) program_bind(program, OLD_RESULT, result);
  program_set(program, EXTENT, (int32_t[]){columns, rows});
  program_set(program, TILING, (int32_t[]){strip_columns, bands});
  program_set_divisor(program, BY_STRIP_COLUMNS, strip_columns);
  program_set_divisor(program, BY_BANDS, bands);
  return program_run_cells(program, strips * strip_columns * bands);
}

// Gathering needs both buffers bound whole.
static bool suits_gathering(const Buffer *source, int64_t short_side, bool in_fours) {
  const TransposeTuning *tuning = library_tuning()->transpose;
  int64_t bytes = source->type->bytes, size = (int64_t)buffer_bytes(source);
  if (bytes > tuning->gathered_bytes || size > device_info()->block_reach_bytes) return false;
  return short_side <= THIN_SIDE || !in_fours || (bytes > 1 && size > tuning->cached_bytes);
}

bool transpose_buffer(Buffer *result, Buffer *source, int64_t rows, int64_t columns) {
  enum { SOURCE, RESULT, EXTENT, STRIDES, LEADS, BY_ACROSS };
  if (rows <= 1 || columns <= 1) return buffer_copy(result, 0, source, 0, source->size);
  bool in_fours = rows % 4 == 0 && columns % 4 == 0;
  if (suits_gathering(source, MIN(rows, columns), in_fours)) {
    return rows > FEW_ROWS ? transpose_by_gathering(result, source, (int32_t)rows, (int32_t)columns)
                           : rearrange_buffer(result, shape_grid(columns, rows), source,
                                              (int64_t[SHAPE_MAX_RANK]){1, columns}, "gpu.transpose");
  }
  const ElementType *type = raw_type(source->type);
  int64_t part_rows = lines_within_reach(source, rows, columns),
          part_columns = lines_within_reach(source, columns, rows);
  Method method = choose_method(type, MIN(part_rows, part_columns), in_fours);
  const Slot slots[] = {
      [SOURCE] = {"source", SLOT_READ, type, .quads = method == BY_QUADS},
      [RESULT] = {"result", SLOT_WRITE, type, .quads = method == BY_QUADS},
      [EXTENT] = {"extent", .glsl_type = "ivec2"},
      [STRIDES] = {"strides", .glsl_type = "ivec2"},
      [LEADS] = {"leads", .glsl_type = "ivec2"},
      [BY_ACROSS] = {"by_across", .glsl_type = "uvec2"},
  };
  int tile = tilings[method].tile, group_size = tilings[method].group_size;
  Program *program = recipe_program(&(Recipe){.label = "gpu.transpose",
                                              .group_size = group_size,
                                              .files = {"shaders/transpose.glsl"},
                                              .needs_work_groups = method == BY_SHARED_TILES,
                                              .is_brief = true,
                                              .slots = slots,
                                              .slot_count = COUNT_OF(slots),
                                              .defines = {{"METHOD", method}, {"TILE", tile}}});
  if (!program) return false;
  program_set_work(program, source->size);
  program_set(program, STRIDES, (int32_t[]){(int32_t)columns, (int32_t)rows});
  for (int64_t row = 0; row < rows; row += part_rows) {
    for (int64_t column = 0; column < columns; column += part_columns) {
      int64_t height = MIN(part_rows, rows - row), width = MIN(part_columns, columns - column);
      int32_t leads[] = {window_bind(program, SOURCE, source, row * columns + column, (height - 1) * columns + width),
                         window_bind(program, RESULT, result, column * rows + row, (width - 1) * rows + height)};
      int64_t across = divide_rounding_up(width, tile);
      program_set(program, LEADS, leads);
      program_set(program, EXTENT, (int32_t[]){(int32_t)width, (int32_t)height});
      program_set_divisor(program, BY_ACROSS, (int32_t)across);
      int64_t groups = method == BY_LINES ? divide_rounding_up(MAX(width, height), group_size)
                                          : across * divide_rounding_up(height, tile);
      if (!program_run_groups(program, groups)) return false;
    }
  }
  return true;
}
