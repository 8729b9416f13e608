// Chooses how to sort, and brings long lines into the form that the radix sort takes.
#include "ops/sort.h"

#include <sys/param.h>

#include "ops/sort_radix.h"
#include "ops/sort_ranks.h"
#include "ops/transpose.h"
#include "ops/tuning.h"

enum { TO_KEYS, TO_VALUES, FROM_KEYS, FROM_VALUES, COLUMN_COUNT };

static Buffer **column_of(SortJob *job, int column) {
  Buffer **columns[] = {&job->to.keys, &job->to.values, &job->from.keys, &job->from.values};
  return columns[column];
}

static void release_columns(SortJob *job) {
  for (int i = 0; i < COLUMN_COUNT; i++) buffer_release(*column_of(job, i));
}

// Makes `copy` a job like `model`, on `count` contiguous lines in new buffers. Release those on failure too.
static bool create_columns(SortJob *copy, SortJob *model, int64_t count) {
  *copy = (SortJob){.lines = {count, model->lines.length, 1}, .descending = model->descending};
  for (int i = 0; i < COLUMN_COUNT; i++) {
    const Buffer *column = *column_of(model, i);
    if (column && !(*column_of(copy, i) = buffer_create(column->type, shape_flat(count * model->lines.length))))
      return false;
  }
  return true;
}

static bool suits_ranks(const SortJob *job, int key_bytes) {
  const SortTuning *tuning = library_tuning()->sort;
  // Bytes take only one pass of the radix sort.
  int64_t length = job->lines.length, few = tuning->few_comparisons / (key_bytes == 1 ? 8 : 1);
  return length <= tuning->ranked_line || job->lines.outer * job->lines.inner * length <= few / length;
}

static bool sort_contiguous(const SortJob *job, int key_bytes) {
  return suits_ranks(job, key_bytes) ? sort_by_ranks(job) : sort_by_digits(job);
}

// As many lines at a time as fit in a window, or one.
static bool sort_in_parts(SortJob *job) {
  int64_t length = job->lines.length, most = MAX(sort_window(job) / length, 1);
  int key_bytes = job->from.keys->type->bytes;
  if (job->lines.outer <= most) return sort_contiguous(job, key_bytes);
  bool ok = true;
  for (int64_t line = 0; ok && line < job->lines.outer; line += most) {
    SortJob part;
    ok = create_columns(&part, job, MIN(most, job->lines.outer - line));
    for (int i = FROM_KEYS; ok && i < COLUMN_COUNT; i++) {
      Buffer *column = *column_of(&part, i);
      ok = !column || buffer_copy(column, 0, *column_of(job, i), line * length, column->size);
    }
    ok = ok && sort_contiguous(&part, key_bytes);
    for (int i = 0; ok && i < FROM_KEYS; i++) {
      Buffer *column = *column_of(&part, i);
      ok = !column || buffer_copy(*column_of(job, i), line * length, column, 0, column->size);
    }
    release_columns(&part);
  }
  return ok;
}

// Seen as a matrix with `inner` columns, a buffer's transpose has every line in one piece.
static bool sort_transposed(SortJob *job) {
  int64_t rows = job->lines.outer * job->lines.length, inner = job->lines.inner;
  SortJob turned;
  bool ok = create_columns(&turned, job, job->lines.outer * inner);
  for (int i = FROM_KEYS; ok && i < COLUMN_COUNT; i++)
    ok = !*column_of(job, i) || transpose_buffer(*column_of(&turned, i), *column_of(job, i), rows, inner);
  ok = ok && sort_in_parts(&turned);
  for (int i = 0; ok && i < FROM_KEYS; i++)
    ok = !*column_of(job, i) || transpose_buffer(*column_of(job, i), *column_of(&turned, i), inner, rows);
  release_columns(&turned);
  return ok;
}

bool sort_lines(SortJob job) {
  int64_t size = job.from.keys->size;
  if (size == 0) return true;
  if (suits_ranks(&job, job.from.keys->type->bytes) && size <= sort_window(&job)) return sort_by_ranks(&job);
  return job.lines.inner > 1 ? sort_transposed(&job) : sort_in_parts(&job);
}
