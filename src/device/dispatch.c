#include "device/dispatch.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/progress.h"
#include "device/barrier.h"
#include "device/combine.h"
#include "device/info.h"
#include "device/launch.h"
#include "device/linked.h"
#include "device/profile.h"
#include "device/relay.h"
#include "device/route.h"
#include "device/slice.h"
#include "device/trace.h"
#include "device/variant.h"
#include "platform/workers.h"

volatile sig_atomic_t device_is_interrupted, device_stops_long_runs;

void program_set_work(Program *program, int64_t elements) { program->work = elements; }

static bool is_short(const Program *program, int64_t invocations) {
  enum { LITTLE_WORK = 1 << 15 };
  bool has_little_work = program->vertex_run_steps > 0 && program->work > 0 && program->work <= LITTLE_WORK;
  return invocations <= (has_little_work ? LITTLE_WORK : program->vertex_run_steps);
}

// llvmpipe hands a dispatch to its threads, which takes 15 to 35 microseconds, but runs a vertex stage on the caller's.
// NULL on failure. A shader that started large is compiled again once its short runs have lost about as much time.
static Shader *choose_form(const Program *program, int64_t invocations) {
  enum { RUNS_WORTH_A_COMPILE = 256 };
  Shader *shader = program->shader;
  if (!is_short(program, invocations)) return shader;
  if (shader->locations && !shader->as_vertices && ++shader->short_runs < RUNS_WORTH_A_COMPILE) return shader;
  return shader->as_vertices || shader_add_vertex_form(shader, program->label) ? shader->as_vertices : NULL;
}

// `invocations` counts the whole run's, of which this may be a slice.
static bool dispatch(Program *program, int64_t first_cell, int64_t cell_count, const int64_t groups[3],
                     int64_t invocations) {
  if (device_is_interrupted) return fail("interrupted!");
  barrier_before_dispatch();
  Shader *shader = choose_form(program, invocations);
  bool compiles = shader && !shader->locations && device_info()->compiles_at_first_run;
  if (!shader || !program_prepare(program, shader, first_cell, cell_count)) return false;
  if (compiles) progress_wait_begin(program->label, "still compiling, or in its first run");
  profile_begin(program->label);
  if (shader == program->shader) {
    if (device_info()->software) workers_place();
    glDispatchCompute((GLuint)groups[0], (GLuint)groups[1], (GLuint)groups[2]);
  } else {
    draw_invocations(program, invocations);
  }
  profile_end();
  if (compiles) progress_wait_end();
  device_counters.dispatches++;
  return true;
}

static bool run_slices(Program *program, int64_t first, int64_t count, int64_t groups) {
  int64_t invocations =
      program->kind == PROGRAM_CELLS ? divide_rounding_up(count, program->cell_width) : groups * program->group_size;
  Slicing slicing = slicing_begin(program, first, count, groups);
  if (is_short(program, invocations)) slicing.next = groups;
  for (int64_t done = 0, part; done < groups; done += part) {
    part = MIN(MIN(groups - done, program->most_groups), slicing.next);
    uint32_t range[] = {(uint32_t)first, (uint32_t)(first >> 32), (uint32_t)count, (uint32_t)done};
    program_set(program, program->slot_count + BUILTIN_RANGE, range);
    if (!dispatch(program, first, count, (int64_t[]){part, 1, 1}, invocations) ||
        !slicing_wait(&slicing, part, &device_stops_long_runs)) {
      progress_erase();
      return false;
    }
  }
  return true;
}

bool program_run_range(Program *program, int64_t first, int64_t count, int64_t groups) {
  Buffer *scratch = NULL;
  if (program->relay && !(scratch = relay_bind(program, groups))) return false;
  Program *variant = variant_for_sizes(program, count);
  bool ok = variant && run_slices(variant, first, count, groups);
  if (scratch) relay_release(scratch);
  return ok;
}

bool program_run_groups(Program *program, int64_t groups) { return program_run_range(program, 0, 0, groups); }

bool program_run_grid(Program *program, const int64_t groups[3]) {
  for (int axis = 0; axis < 3; axis++) {
    if (groups[axis] > device_info()->groups[axis]) {
      return fail("%" PRId64 " groups in %c are too many: this device's limit is %d", groups[axis], "xyz"[axis],
                  device_info() -> groups[axis]);
    }
  }
  return !groups[0] || !groups[1] || !groups[2] || dispatch(program, 0, 0, groups, groups[0]);
}

static bool is_read_elsewhere(const Program *program, const Buffer *buffer) {
  for (const Binding *binding = program->bindings; binding < program->bindings + program->slot_count; binding++) {
    if (binding->slot.kind == SLOT_READ && binding->buffer == buffer) return true;
  }
  return false;
}

int64_t program_range_limit(const Program *program) {
  int64_t limit = INT64_C(1) << 30;
  for (const Binding *binding = program->bindings; binding < program->bindings + program->slot_count; binding++) {
    if (!slot_is_cell(&binding->slot)) continue;
    int64_t reach = MIN(binding_reach(binding), device_info()->storage_block_bytes);
    while (limit * binding->slot.type->bytes > reach) limit /= 2;
  }
  return limit;
}

void program_set_extent(Program *program, int64_t cells) { program->extent = cells; }

static bool run_ranges(Program *program, int64_t count) {
  program->extent = count;
  program = variant_for_updates(program, count);
  if (!program) return false;
  int64_t limit = program_range_limit(program), cells_per_group = (int64_t)program->group_size * program->cell_width;
  for (int64_t first = 0; first < count; first += limit) {
    int64_t part = MIN(count - first, limit), turns = program->turns ? bins_start(program, part) : 1;
    if (!program_run_range(program, first, part, divide_rounding_up(part, turns * cells_per_group))) return false;
  }
  return true;
}

bool program_run_cells(Program *program, int64_t count) {
  trace_forget_outputs(program);
  // An output whose other cells are being read is written to fresh memory, which then trades places with the old.
  struct {
    Binding *binding;
    Buffer *original;
  } diverted[MAX_UNITS];
  int diverted_count = 0;
  bool ok = true;
  for (Binding *binding = program->bindings; ok && binding < program->bindings + program->slot_count; binding++) {
    if (binding->slot.kind != SLOT_CELL_OUT || !is_read_elsewhere(program, binding->buffer)) continue;
    Buffer *fresh = buffer_create(binding->buffer->type, binding->buffer->shape);
    ok = fresh != NULL;
    if (!ok) break;
    diverted[diverted_count].binding = binding;
    diverted[diverted_count++].original = binding->buffer;
    binding->buffer = fresh;
  }
  ok = ok && run_ranges(program, count);
  for (int i = 0; i < diverted_count; i++) {
    Binding *binding = diverted[i].binding;
    if (ok && count > 0) buffer_swap(diverted[i].original, binding->buffer);
    buffer_release(binding->buffer);
    binding->buffer = diverted[i].original;
  }
  return ok;
}
