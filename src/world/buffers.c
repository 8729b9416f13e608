#include "world/buffers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "device/device.h"
#include "world/world.h"

const char *const combining_names[] = {"sum", "min", "max", NULL};

static int rank_at(int offset) { return (world.rank + offset + world.size) % world.size; }

static int64_t row_size(const Buffer *buffer) { return shape_size(shape_part(buffer->shape, 1, buffer->shape.rank)); }

// As in "float rows of 3x4".
typedef struct {
  char text[sizeof(ShapeText) + 32];
} RowsText;

static RowsText rows_text(const Buffer *buffer) {
  RowsText rows;
  int rank = buffer->shape.rank;
  snprintf(rows.text, sizeof rows.text, "%s %s%s", buffer->type->name, rank > 1 ? "rows of " : "elements",
           rank > 1 ? shape_text(shape_part(buffer->shape, 1, rank)).text : "");
  return rows;
}

// A buffer for the host to fill.
typedef struct {
  Buffer *buffer;
  char *data; // NULL on failure
} Blank;

static Blank create_blank(const ElementType *type, Shape shape) {
  Buffer *buffer = buffer_create(type, shape);
  return (Blank){buffer, buffer ? buffer_stage(buffer, 0, buffer->size) : NULL};
}

// Passes parts round the ring until each process has all. That of a rank lies from starts[rank] to starts[rank + 1].
static void circulate(char *data, const size_t *starts) {
  for (int step = 0; step < world.size - 1; step++) {
    int sent = rank_at(-step), received = rank_at(-step - 1);
    world_pass(data + starts[sent], starts[sent + 1] - starts[sent], rank_at(1), data + starts[received],
               starts[received + 1] - starts[received], rank_at(-1));
  }
}

bool combining_prefers(Combining op, Number later, Number earlier) {
  Number low = op == COMBINE_MIN ? later : earlier, high = op == COMBINE_MIN ? earlier : later;
  return later.is_integer ? low.integer < high.integer
                          : low.real < high.real || (isnan(earlier.real) && !isnan(later.real));
}

static inline Number combine(Number a, Number b, Combining op) {
  if (op != COMBINE_SUM) return combining_prefers(op, b, a) ? b : a;
  return (Number){a.is_integer, (int64_t)((uint64_t)a.integer + (uint64_t)b.integer), a.real + b.real};
}

__attribute__((always_inline)) static inline bool fold_as(ElementType type, Scalar scalar, Combining op,
                                                          const void *parts, size_t count, void *totals) {
  type.scalar = scalar;
  type.whole = scalar != SCALAR_FLOAT && scalar != SCALAR_DOUBLE;
  size_t end = (size_t)world.size * count;
  for (size_t i = 0; i < count; i++) {
    Number total = element_get(&type, parts, i);
    for (size_t at = i + count; at < end; at += count) total = combine(total, element_get(&type, parts, at), op);
    if (!element_put(&type, totals, i, total)) return false;
  }
  return true;
}

// `parts` holds `count` scalars from each process in turn. False if a total does not fit.
// The common types get loops of their own, which are several times as fast.
static bool fold(const ElementType *type, Combining op, const void *parts, size_t count, void *totals) {
  switch (type->scalar) {
  case SCALAR_FLOAT: return fold_as(*type, SCALAR_FLOAT, op, parts, count, totals);
  case SCALAR_DOUBLE: return fold_as(*type, SCALAR_DOUBLE, op, parts, count, totals);
  case SCALAR_INT: return fold_as(*type, SCALAR_INT, op, parts, count, totals);
  default: return fold_as(*type, type->scalar, op, parts, count, totals);
  }
}

// Each process folds a share of the scalars, and so sends about twice the buffer, however many there are.
static bool fold_in_shares(const Buffer *buffer, Combining op, const char *own, char *totals, bool *fits) {
  int64_t count = buffer->size * buffer->type->components;
  size_t scalar_bytes = (size_t)buffer->type->component->bytes, ranks = (size_t)world.size;
  Share share = world_share(count, world.rank);
  size_t length = (size_t)(share.end - share.first), bytes = length * scalar_bytes;
  size_t *starts = memory_resize(NULL, (ranks + 1) * sizeof *starts + ranks * bytes);
  bool ok = starts && world_agree("with room for the parts");
  if (ok) {
    char *parts = (char *)(starts + ranks + 1);
    for (int rank = 0; rank <= world.size; rank++) starts[rank] = (size_t)world_share(count, rank).first * scalar_bytes;
    memcpy(parts + (size_t)world.rank * bytes, own + starts[world.rank], bytes);
    for (int step = 1; step < world.size; step++) {
      int to = rank_at(step), from = rank_at(-step);
      world_pass(own + starts[to], starts[to + 1] - starts[to], to, parts + (size_t)from * bytes, bytes, from);
    }
    bool overflows = !fold(buffer->type, op, parts, length, totals + starts[world.rank]);
    ok = world_agree_on_flag(&overflows, "with its share folded");
    *fits = !overflows;
  }
  if (ok && *fits) circulate(totals, starts);
  free(starts);
  return ok;
}

bool world_allreduce(Buffer *buffer, Combining op) {
  const ElementType *type = buffer->type;
  if (type == TYPE_BOOL && op == COMBINE_SUM)
    return fail("booleans have no sum that is a boolean: use \"max\" for any, \"min\" for all, or an int buffer");
  if (world.size == 1) return true;
  const char *own = buffer_read(buffer);
  if (!own) return false;
  Blank totals = create_blank(type, buffer->shape);
  bool fits = true, ok = totals.data && world_agree("with \"%s\" on a %s buffer of %s", combining_names[op], type->name,
                                                    shape_text(buffer->shape).text);
  if (ok && buffer_bytes(buffer) > WORLD_SMALL_BYTES) {
    ok = fold_in_shares(buffer, op, own, totals.data, &fits);
  } else if (ok) {
    fits = fold(type, op, world_collect(own, buffer_bytes(buffer)), (size_t)(buffer->size * type->components),
                totals.data);
  }
  ok = ok && (fits || fail("a sum over the processes does not fit the type %s: use a long buffer", type->name));
  if (ok) buffer_swap(buffer, totals.buffer);
  buffer_release(totals.buffer);
  return ok;
}

bool world_broadcast(Buffer *buffer, int root) {
  if (world.size == 1) return true;
  Blank copy = {0};
  if (world.rank == root) {
    copy.data = (char *)buffer_read(buffer);
  } else if (device_sync()) {
    copy = create_blank(buffer->type, buffer->shape);
  }
  bool ok = copy.data && world_agree("from rank %d on a %s buffer of %s", root + 1, buffer->type->name,
                                     shape_text(buffer->shape).text);
  if (ok) world_broadcast_bytes(copy.data, buffer_bytes(buffer), root);
  if (ok && copy.buffer) buffer_swap(buffer, copy.buffer);
  buffer_release(copy.buffer);
  return ok;
}

static Buffer *copy_of(Buffer *buffer) {
  Buffer *copy = buffer_create(buffer->type, buffer->shape);
  if (copy && buffer_copy(copy, 0, buffer, 0, buffer->size)) return copy;
  buffer_release(copy);
  return NULL;
}

Buffer *world_gather(Buffer *part) {
  if (world.size == 1) return copy_of(part);
  const void *own = buffer_read(part);
  size_t *starts = own ? memory_zeroed(((size_t)world.size + 1) * sizeof *starts) : NULL;
  Blank whole = {0};
  if (starts && world_agree("on %s", rows_text(part).text)) {
    const int64_t *rows = world_collect(&part->shape.extent[0], sizeof *rows);
    Shape shape = part->shape;
    shape.extent[0] = 0;
    for (int rank = 0; rank < world.size; rank++) {
      shape.extent[0] += rows[rank];
      starts[rank + 1] = (size_t)shape_size(shape) * (size_t)part->type->bytes;
    }
    whole = create_blank(part->type, shape);
  }
  bool ok = whole.data && world_agree("with room for the whole");
  if (ok) {
    memcpy(whole.data + starts[world.rank], own, buffer_bytes(part));
    circulate(whole.data, starts);
  } else {
    buffer_release(whole.buffer);
  }
  free(starts);
  return ok ? whole.buffer : NULL;
}

enum { ABOVE, BELOW, SIDES };

// `are_empty` may be NULL, if none is.
static int find_neighbour(int side, bool wraps, const bool *are_empty) {
  int step = side == ABOVE ? -1 : 1;
  for (int offset = step; !(are_empty && are_empty[world.rank]); offset += step) {
    if (!wraps && rank_at(offset) != world.rank + offset) break;
    if (!(are_empty && are_empty[rank_at(offset)])) return rank_at(offset);
  }
  return TRANSPORT_NOBODY;
}

// One exchange. The edges go through small buffers, so that nothing else leaves the device, and in one wait.
typedef struct {
  Buffer *buffer, *edges;
  int64_t size;                     // of an edge or a halo
  int64_t edge[SIDES], halo[SIDES]; // their first elements
  int sides[SIDES], side_count;     // those that may have a neighbour
} Exchange;

static bool copy_edges(Exchange *job) {
  job->edges = buffer_create(job->buffer->type, shape_flat(job->side_count * job->size));
  bool ok = job->edges;
  for (int i = 0; ok && i < job->side_count; i++)
    ok = buffer_copy(job->edges, i * job->size, job->buffer, job->edge[job->sides[i]], job->size);
  return ok;
}

static bool close_own_ring(const Exchange *job) {
  for (int i = 0; i < job->side_count; i++) {
    if (!buffer_copy(job->buffer, job->halo[!job->sides[i]], job->edges, i * job->size, job->size)) return false;
  }
  return true;
}

static bool trade_edges(const Exchange *job, int64_t rows, bool wraps, bool is_empty) {
  const char *edges = buffer_read(job->edges);
  if (!edges) return false;
  Blank halos = create_blank(job->edges->type, job->edges->shape);
  bool has_empties = is_empty;
  bool ok = halos.data && world_agree_on_flag(&has_empties, "with rows = %" PRId64 " and wrap = %s on %s", rows,
                                              wraps ? "true" : "false", rows_text(job->buffer).text);
  if (ok) {
    const bool *are_empty = has_empties ? world_collect(&is_empty, sizeof is_empty) : NULL;
    int neighbours[SIDES] = {find_neighbour(ABOVE, wraps, are_empty), find_neighbour(BELOW, wraps, are_empty)};
    size_t bytes = (size_t)job->size * (size_t)job->edges->type->bytes;
    size_t offsets[SIDES] = {0, job->side_count == SIDES ? bytes : 0};
    for (int side = 0; side < SIDES; side++)
      world_pass(edges + offsets[side], bytes, neighbours[side], halos.data + offsets[!side], bytes, neighbours[!side]);
    for (int i = 0; ok && i < job->side_count; i++) {
      int side = job->sides[i];
      if (neighbours[side] != TRANSPORT_NOBODY)
        ok = buffer_copy(job->buffer, job->halo[side], halos.buffer, i * job->size, job->size);
    }
  }
  buffer_release(halos.buffer);
  return ok;
}

bool world_exchange(Buffer *buffer, int64_t rows, bool wraps) {
  int64_t length = buffer->shape.extent[0];
  bool is_empty = length % 2 == 0 && length / 2 == rows;
  if (!is_empty && length / 3 < rows) {
    return fail("a buffer of %s is too short for an exchange with rows = %" PRId64
                ": between its two halos it needs that many rows or more, or none",
                shape_text(buffer->shape).text, rows);
  }
  if (world.size == 1 && !wraps) return true;
  int64_t size = rows * row_size(buffer);
  Exchange job = {buffer, .size = size, .edge = {size, buffer->size - 2 * size}, .halo = {0, buffer->size - size}};
  if (!is_empty && (wraps || world.rank > 0)) job.sides[job.side_count++] = ABOVE;
  if (!is_empty && (wraps || world.rank < world.size - 1)) job.sides[job.side_count++] = BELOW;
  bool ok = copy_edges(&job) && (world.size == 1 ? close_own_ring(&job) : trade_edges(&job, rows, wraps, is_empty));
  buffer_release(job.edges);
  return ok;
}
