// Runs a step: works out its extent from the arguments, tests its premises, and feeds its slots.
#include <inttypes.h>

#include "device/device.h"
#include "device/dispatch.h"
#include "device/stamp.h"
#include "gpufor/step.h"

typedef struct {
  Step *step;
  const Listing *listing;
  Arguments arguments;
  Canvas *canvas;

  const Argument *measure; // what the extent was taken from; NULL for the canvas
  int64_t count;           // one more than the highest cell, pixel or vertex
  Grid grid;               // of the outputs or the canvas
  Draw draw;
  Buffer *outputs[MAX_OUTPUTS];
} StepRun;

static Argument *output(const StepRun *run, int k) { return run->arguments.items[run->listing->outputs[k]]; }

static const char *name_of(const Argument *argument) { return argument->declared.name; }

static Grid grid_of(const Argument *argument) { return shape_as_grid(argument->buffer->shape); }

static bool same_grid(Grid a, Grid b) { return a.width == b.width && a.height == b.height; }

static bool fail_to_agree(const Argument *a, const Argument *b) {
  return fail("the lengths of '%s' (%s) and '%s' (%s) must agree", name_of(a), shape_text(a->buffer->shape).text,
              name_of(b), shape_text(b->buffer->shape).text);
}

// Makes `*measure` the first argument offered, and fails if a later one differs from it.
static bool agree(const Argument **measure, const Argument *argument, bool in_grid) {
  if (!*measure) *measure = argument;
  bool agrees = (*measure)->buffer->size == argument->buffer->size &&
                (!in_grid || same_grid(grid_of(*measure), grid_of(argument)));
  return agrees || fail_to_agree(*measure, argument);
}

static bool create_output(Argument *argument, Shape shape, bool zeroed) {
  Buffer *buffer = buffer_create(argument->declared.element, shape);
  bool ok = buffer && (!zeroed || buffer_fill(buffer, (char[ELEMENT_MAX_BYTES]){0}));
  if (ok) argument_set_buffer(argument, buffer);
  buffer_release(buffer);
  return ok;
}

bool argument_fit_canvas(Argument *argument, const Canvas *canvas) {
  if (!canvas || !argument->is_drawn || (argument->is_set && !argument->follows_canvas)) return true;
  Shape shape = shape_grid(canvas->height, canvas->width);
  if (argument->is_set && shape_equal(argument->buffer->shape, shape)) return true;
  return argument->follows_canvas = create_output(argument, shape, true);
}

static bool check_inputs(const StepRun *run) {
  const Translation *translation = &run->step->translation;
  for (int i = 0; i < translation->use_count; i++) {
    Argument *argument = run->arguments.items[i];
    if (translation->uses[i].is_used && !(argument_fit_canvas(argument, run->canvas) && argument_check(argument)))
      return false;
  }
  return true;
}

// The arrays read at the index; or, with `any`, all the arrays.
static bool measure_inputs(const StepRun *run, bool any, const Argument **measure) {
  for (int i = 0; i < run->step->translation.use_count; i++) {
    const Argument *argument = run->arguments.items[i];
    bool is_array = argument->declared.kind == ARGUMENT_ARRAY || argument->declared.kind == ARGUMENT_ATTRIBUTE;
    if (!is_array || !argument->is_set || !(any || run->step->translation.uses[i].is_read_at_index)) continue;
    if (!argument_check(argument) ||
        !agree(measure, argument, run->step->translation.uses_grid && !run->listing->is_graphic))
      return false;
  }
  return true;
}

// Finds a size for a program none of whose outputs is set.
static bool measure_unset_outputs(StepRun *run) {
  Argument *first = output(run, 0);
  if (!run->listing->is_graphic && !measure_inputs(run, false, &run->measure)) return false;
  if (!run->measure && run->step->desc.is_one_shot && !measure_inputs(run, true, &run->measure)) return false;
  if (run->measure) return true;
  if (!argument_fit_canvas(first, run->canvas)) return false;
  run->measure = first;
  if (first->is_set) return true;
  if (run->step->desc.is_one_shot) return fail("the result has no length: the argument map needs an array");
  return fail("the output '%s' is not set, and nothing gives its size: set it, or %s", name_of(first),
              run->listing->is_graphic ? "give the chain a canvas" : "read an array at the index");
}

static bool measure_outputs(StepRun *run) {
  bool in_grid = run->listing->is_graphic || run->step->translation.uses_grid;
  for (int k = 0; k < run->listing->output_count; k++) {
    Argument *argument = output(run, k);
    if (!argument->is_set || argument->sized_by == run->step) continue;
    if (!argument_fit_canvas(argument, run->canvas) || !argument_check(argument) ||
        !agree(&run->measure, argument, in_grid))
      return false;
  }
  if (!run->measure && !measure_unset_outputs(run)) return false;
  for (int k = 0; k < run->listing->output_count; k++) {
    Argument *argument = output(run, k);
    Shape shape = run->measure->buffer->shape;
    if (!argument->is_set || (argument->sized_by == run->step && !shape_equal(argument->buffer->shape, shape))) {
      if (!create_output(argument, shape, !run->step->desc.is_one_shot || run->step->translation.keeps_outputs))
        return false;
      argument->sized_by = run->step;
      argument->follows_canvas = run->measure->follows_canvas;
      argument->is_drawn |= argument->follows_canvas;
    }
    if (!argument_check(argument)) return false;
    run->outputs[k] = argument->buffer;
    for (int earlier = 0; earlier < k; earlier++) {
      if (run->outputs[earlier] == argument->buffer)
        return fail("the outputs '%s' and '%s' are the same buffer", name_of(output(run, earlier)), name_of(argument));
    }
  }
  run->count = run->measure->buffer->size;
  run->grid = grid_of(run->measure);
  return true;
}

static bool measure_canvas(StepRun *run) {
  if (!run->canvas)
    return fail(
        "a program with no outputs draws on the canvas, and this chain has none: call gpufor(canvas, arguments, ...)");
  run->grid = (Grid){run->canvas->width, run->canvas->height};
  run->count = (int64_t)run->grid.width * run->grid.height;
  return true;
}

static bool measure_vertices(StepRun *run, Argument *vertices) {
  for (int i = 0; !vertices && i < run->arguments.count; i++) {
    if (run->arguments.items[i]->declared.kind == ARGUMENT_INDICES) vertices = run->arguments.items[i];
  }
  run->measure = vertices;
  if (!vertices && !measure_inputs(run, false, &run->measure)) return false;
  if (!run->measure)
    return fail("nothing gives the number of vertices: call processGraphic with an array's name, or add \"indices\"");
  if (!argument_check(run->measure)) return false;
  run->count = run->draw.count = run->measure->buffer->size;
  if (!vertices || vertices->declared.kind != ARGUMENT_INDICES) return true;
  if (!argument_measure_indices(vertices)) return false;
  run->draw.indices = vertices->buffer;
  run->count = vertices->index_limit;
  return true;
}

static bool has_own_elements(const StepRun *run, const Argument *argument) {
  bool by_grid = !run->listing->is_graphic && run->listing->index.kind != INDEX_INT;
  return argument->buffer->size >= run->count && (!by_grid || same_grid(grid_of(argument), run->grid));
}

static bool premise_holds(const StepRun *run, Premise premise) {
  const Argument *array = run->arguments.items[premise.argument];
  switch (premise.limit.kind) {
  case LIMIT_OWN: return has_own_elements(run, array);
  case LIMIT_LENGTH: return array->buffer->size >= run->arguments.items[premise.limit.value]->buffer->size;
  case LIMIT_UNIFORM: return array->buffer->size >= *(const int32_t *)run->arguments.items[premise.limit.value]->value;
  default: return array->buffer->size >= premise.limit.value;
  }
}

// A read at a whole-number index that is bound to go wrong is refused before anything is written.
static bool check_read_at_index(const StepRun *run, const Argument *array) {
  int64_t size = array->buffer->size;
  if (run->listing->is_graphic && run->draw.indices && size < run->count) {
    return fail("indices holds %" PRId64 ", which is out of range for '%s': it has %" PRId64
                " elements, counted from 0",
                run->count - 1, name_of(array), size);
  }
  if (!run->listing->is_graphic && run->listing->index.kind != INDEX_INT) return true;
  if (run->measure) return size >= run->count || fail_to_agree(array, run->measure);
  return (size == run->count && (array->buffer->shape.rank == 1 || same_grid(grid_of(array), run->grid))) ||
         fail("'%s' (%s) is read at each pixel of a canvas of %dx%d, so the two must agree; to stretch it, declare the "
              "index as \"vec2 %s\"",
              name_of(array), shape_text(array->buffer->shape).text, run->grid.height, run->grid.width,
              run->listing->index.name);
}

static bool check_uses(const StepRun *run) {
  bool counts_pixels =
      !run->listing->is_graphic && !run->listing->output_count && run->listing->index.kind != INDEX_VEC2;
  for (int i = 0; i < run->step->translation.use_count; i++) {
    const Use *use = &run->step->translation.uses[i];
    const Argument *array = run->arguments.items[i];
    if (counts_pixels && use->is_used && array->declared.kind == ARGUMENT_ARRAY && !array->follows_canvas) {
      run->canvas->is_pinned = true;
    }
    if (use->is_always_read_at_index && !check_read_at_index(run, array)) return false;
    if (use->needs_square_grid && grid_of(array).width != grid_of(array).height) {
      return fail("'%s' is not square, so get_global_id cannot reach it with a plain width: write "
                  "get_global_id(vec2(column, row), vec2(%d.0, %d.0))",
                  name_of(array), grid_of(array).width, grid_of(array).height);
    }
  }
  return true;
}

static bool find_buffer_width(const StepRun *run, float *width) {
  const Argument *flat = NULL, *any = run->measure;
  for (int i = 0; i < run->step->translation.use_count; i++) {
    const Argument *array = run->arguments.items[i];
    if (!run->step->translation.uses[i].is_reached_by_width) continue;
    any = array;
    if (array->buffer->shape.rank > 1) continue;
    if (flat && grid_of(flat).width != grid_of(array).width) {
      return fail("uBufferWidth is used to reach both '%s' (grid width %d) and '%s' (%d): subscript them with whole "
                  "numbers instead",
                  name_of(flat), grid_of(flat).width, name_of(array), grid_of(array).width);
    }
    flat = array;
  }
  *width = (float)(any ? grid_of(flat ? flat : any) : run->grid).width;
  return true;
}

// A grid that is too large is left for the rasteriser to refuse.
static bool stamps(const StepRun *run) {
  int most = device_info()->canvas_extent;
  return run->step->stamping && !run->draw.indices && run->grid.width <= most && run->grid.height <= most;
}

static bool feed_slots(const StepRun *run) {
  Program *program = stamps(run) ? run->step->stamping : run->step->program;
  for (int slot = 0; slot < program_slot_count(run->step->program); slot++) {
    Feed feed = run->step->translation.feeds[slot];
    const Argument *argument = feed.argument >= 0 ? run->arguments.items[feed.argument] : NULL;
    float width;
    if (feed.kind == FEED_BUFFER_WIDTH) {
      if (!find_buffer_width(run, &width)) return false;
      program_set(program, slot, &width);
    } else if (!argument) {
      feed.kind == FEED_GRID ? program_set(program, slot, &run->grid)
                             : program_set_divisor(program, slot, run->grid.width);
    } else if (feed.kind == FEED_SIZE) {
      Grid grid = grid_of(argument);
      program_set(program, slot, (int32_t[]){(int32_t)argument->buffer->size, grid.width, grid.height, 0});
    } else {
      feed.kind == FEED_VALUE ? program_set(program, slot, argument->value)
                              : program_bind(program, slot, argument->buffer);
    }
  }
  return true;
}

static bool prepare(StepRun *run, Argument *vertices) {
  if (!check_inputs(run) || !(run->listing->output_count ? measure_outputs(run) : measure_canvas(run))) return false;
  if ((run->listing->is_graphic && !measure_vertices(run, vertices)) || !check_uses(run)) return false;
  const Translation *translation = &run->step->translation;
  uint64_t doubted = 0;
  for (int k = 0; k < translation->premise_count; k++)
    doubted |= (uint64_t)!premise_holds(run, translation->premises[k]) << k;
  return step_compile(run->step, run->arguments, doubted) && feed_slots(run);
}

bool step_run(Step *step, Arguments arguments, Canvas *canvas, Argument *vertices) {
  const Listing *listing = &step->desc.listing;
  StepRun run = {step, listing, arguments, canvas,
                 .draw = {.mode = DRAW_TRIANGLES, .count = 3, .blend = listing->blend, .canvas = canvas}};
  if (!step_compile(step, arguments, step->doubted)) return false;
  if (!prepare(&run, vertices)) return step->desc.name ? fail("%s (in '%s')", error_message(), step->desc.name) : false;
  if (!listing->is_graphic && listing->output_count > 0) return program_run_cells(step->program, run.count);
  if (listing->is_graphic) {
    run.draw.mode = listing->draw_mode;
    run.draw.depth_test = step->desc.depth_test;
    run.draw.outputs = run.outputs;
    run.draw.output_count = listing->output_count;
  }
  return stamps(&run) ? stamps_draw(step->stamping, &run.draw) : program_draw(step->program, &run.draw);
}
