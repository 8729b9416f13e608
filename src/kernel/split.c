#include "kernel/split.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "ops/convert.h"
#include "world/buffers.h"

static Shape shape_of_share(const KernelCall *call) {
  Shape shape = call->shape;
  shape.extent[0] = call->share.end - call->share.first;
  return shape;
}

// Results that go to the host are only whole or not, since a captured number may widen one process's.
static const char *result_name(const ElementType *type, bool is_on_device) {
  if (is_on_device) return type->name;
  return type->whole ? "integer" : element_type_of(TYPE_FLOAT, type->components)->name;
}

void kernel_agree_on_split(lua_State *L, KernelCall *call, bool is_on_device) {
  const Kernel *kernel = call->kernel;
  char details[256] = "", *end = details;
  for (int i = 0; i < kernel->result_count; i++) {
    const ElementType *type = is_on_device ? reducer_result_type(&kernel->reducer, i) : kernel->results[i];
    end = stpcpy(stpcpy(end, i ? ", " : ""), result_name(type, is_on_device));
  }
  end = stpcpy(end, is_on_device ? " buffers" : " results");
  for (int d = 0; d < call->shape.rank; d++) {
    if (call->axes >> d & 1) end += sprintf(end, ", along axis %d", d + 1);
  }
  if (kernel->draws && option_push(L, call->options, "seed")) {
    sprintf(end, ", with the seed %lld", lua_tointeger(L, -1));
    lua_pop(L, 1);
  }
  bool draws = kernel->draws;
  bind_ensure(L, world_agree_on_flag(&draws, "over %s for %s", shape_text(call->shape).text, details));
  // The processes' default streams need not be alike.
  if (draws) world_broadcast_bytes(call->seed, sizeof call->seed, 0);
}

static void join_sums(const Kernel *kernel, const Reduction *parts, Reduction *joined) {
  for (int i = 0, lane = 0; i < kernel->result_count; i++) {
    for (int c = 0; c < kernel->results[i]->components; c++, lane++) {
      uint64_t whole = 0;
      long double real = 0;
      for (int rank = 0; rank < world.size; rank++) {
        whole += (uint64_t)parts[rank].lanes[lane].integer;
        real += parts[rank].lanes[lane].real;
      }
      joined->lanes[lane].integer = (int64_t)whole;
      joined->lanes[lane].real = (double)real;
    }
  }
}

static void join_extremes(Combining op, const Reduction *parts, Reduction *joined) {
  joined->position = -1;
  for (const Reduction *part = parts; part < parts + world.size; part++) {
    if (part->position >= 0 && (joined->position < 0 || combining_prefers(op, part->lanes[0], joined->lanes[0])))
      *joined = *part;
  }
}

static Combining combining_of(const KernelCall *call) {
  return call->key.mode == MODE_SUM ? COMBINE_SUM : call->key.mode == MODE_MIN ? COMBINE_MIN : COMBINE_MAX;
}

bool kernel_fold_split(const KernelCall *call, const UserCode *user, Reduction *result) {
  _Static_assert(sizeof *result <= WORLD_SMALL_BYTES, "a reduction is a small part");
  if (!reducer_fold(&call->kernel->reducer, user, shape_size(shape_of_share(call)), result)) return false;
  if (result->position >= 0)
    result->position += call->share.first * shape_size(shape_part(call->shape, 1, call->shape.rank));
  if (!world_agree("with its share done")) return false;
  const Reduction *parts = world_collect(result, sizeof *result);
  if (call->key.mode == MODE_SUM) {
    join_sums(call->kernel, parts, result);
  } else {
    join_extremes(combining_of(call), parts, result);
  }
  return true;
}

// The first axis stays, so each process has made some rows of the result.
static bool join_rows(Buffer *part, Buffer *result) {
  Buffer *whole = world_gather(part);
  if (whole) buffer_swap(result, whole);
  buffer_release(whole);
  return whole;
}

static bool join_values(const KernelCall *call, Buffer *part, Buffer *result) {
  Combining op = combining_of(call);
  const ElementType *type = part->type;
  if (op != COMBINE_SUM && call->share.first == call->share.end) {
    _Alignas(double) char loser[ELEMENT_MAX_BYTES];
    element_put(type, loser, 0, (Number){type->whole, op == COMBINE_MIN ? type->highest : type->lowest, NAN});
    if (!buffer_fill(part, loser)) return false;
  }
  if (type != result->type) return world_allreduce(part, op) && convert_buffer(result, part);
  return buffer_copy(result, 0, part, 0, part->size) && world_allreduce(result, op);
}

// Of the processes that hold a line's extreme, the first has its position. Positions are negated on the way, below
// those of the rest.
static bool join_positions(const KernelCall *call, Buffer *const *parts, Buffer *const *results) {
  const ElementType *type = results[0]->type;
  const void *own = buffer_read(parts[0]), *best = own ? buffer_read(results[0]) : NULL;
  const int32_t *found = best ? buffer_read(parts[1]) : NULL;
  Buffer *positions = results[1];
  int32_t *offers = found ? buffer_stage(positions, 0, positions->size) : NULL;
  if (!offers) return false;
  for (size_t i = 0; i < (size_t)positions->size; i++) {
    bool is_best =
        found[i] > 0 && !combining_prefers(combining_of(call), element_get(type, best, i), element_get(type, own, i));
    offers[i] = is_best ? (int32_t)(-call->share.first - found[i]) : INT32_MIN;
  }
  if (!world_allreduce(positions, COMBINE_MAX) || !buffer_copy(parts[1], 0, positions, 0, positions->size))
    return false;
  found = buffer_read(parts[1]);
  offers = found ? buffer_stage(positions, 0, positions->size) : NULL;
  for (size_t i = 0; offers && i < (size_t)positions->size; i++) offers[i] = found[i] == INT32_MIN ? 0 : -found[i];
  return offers;
}

bool kernel_reduce_split(const KernelCall *call, const UserCode *user, const AxisReduction *job) {
  Reducer *reducer = &call->kernel->reducer;
  AxisReduction own = *job;
  own.shape = shape_of_share(call);
  bool keeps_rows = !(job->axes & 1), ok = true;
  for (int i = 0; i < job->result_count; i++) {
    const ElementType *type = job->results[i]->type;
    Shape shape = job->results[i]->shape;
    if (keeps_rows) shape.extent[0] = own.shape.extent[0];
    // A float sum is rounded once, when it is whole.
    if (!keeps_rows && call->key.mode == MODE_SUM && !type->whole)
      type = element_type_of(TYPE_DOUBLE, type->components);
    own.results[i] = ok ? buffer_create(type, shape) : NULL;
    ok = own.results[i];
  }
  ok = ok && reducer_along(reducer, user, &own);
  for (int i = 0; ok && i < job->result_count; i++) {
    if (keeps_rows) {
      ok = join_rows(own.results[i], job->results[i]);
    } else if (i < call->kernel->result_count) {
      ok = join_values(call, own.results[i], job->results[i]);
    } else {
      ok = join_positions(call, own.results, job->results);
    }
  }
  for (int i = 0; i < job->result_count; i++) buffer_release(own.results[i]);
  return ok;
}
