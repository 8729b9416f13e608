#include "device/draw.h"

#include <sys/param.h>

#include "device/info.h"
#include "device/launch.h"
#include "device/linked.h"
#include "device/occlusion.h"
#include "device/profile.h"
#include "device/storage.h"
#include "device/target.h"
#include "device/trace.h"
#include "device/variant.h"

const char *const draw_mode_names[] = {"POINTS",    "LINES",          "LINE_LOOP",    "LINE_STRIP",
                                       "TRIANGLES", "TRIANGLE_STRIP", "TRIANGLE_FAN", NULL};
const char *const blend_equation_names[] = {"FUNC_ADD", "FUNC_SUBTRACT", "FUNC_REVERSE_SUBTRACT", "MIN", "MAX", NULL};
const char *const blend_factor_names[] = {"ZERO",
                                          "ONE",
                                          "SRC_COLOR",
                                          "ONE_MINUS_SRC_COLOR",
                                          "SRC_ALPHA",
                                          "ONE_MINUS_SRC_ALPHA",
                                          "DST_ALPHA",
                                          "ONE_MINUS_DST_ALPHA",
                                          "DST_COLOR",
                                          "ONE_MINUS_DST_COLOR",
                                          "SRC_ALPHA_SATURATE",
                                          NULL};

bool draw_can_output(const ElementType *type) { return target_can_hold(type); }

static GLenum gl_factor(BlendFactor factor) {
  return factor <= FACTOR_ONE ? (GLenum)factor : GL_SRC_COLOR + (GLenum)(factor - FACTOR_SRC_COLOR);
}

static void set_state(const Program *program, const Draw *draw) {
  static const GLenum equations[] = {GL_FUNC_ADD, GL_FUNC_SUBTRACT, GL_FUNC_REVERSE_SUBTRACT, GL_MIN, GL_MAX};
  (draw->depth_test ? glEnable : glDisable)(GL_DEPTH_TEST);
  (draw->blend.enabled ? glEnable : glDisable)(GL_BLEND);
  glBlendEquation(equations[draw->blend.equation]);
  glBlendFunc(gl_factor(draw->blend.source), gl_factor(draw->blend.destination));
  program_enable_attributes(program);
}

// llvmpipe sorts a whole batch into tiles before it shades any. A small one stays in the cache, and is shaded by other
// threads while this one sorts the next.
static void draw_batches(const Program *program, const Draw *draw) {
  static const int corners[DRAW_TRIANGLE_FAN + 1] = {[DRAW_POINTS] = 1, [DRAW_LINES] = 2, [DRAW_TRIANGLES] = 3};
  GLsizei instances = MAX(draw->instances, 1);
  int64_t batch = (int64_t)corners[draw->mode] * device_tuning()->draw_batch;
  if (batch == 0 || instances > 1 || program->numbers_primitives) batch = draw->count;
  for (int64_t first = 0; first < draw->count; first += batch) {
    if (first > 0) glFlush();
    GLsizei count = (GLsizei)MIN(draw->count - first, batch);
    if (draw->indices) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      glDrawElementsInstanced(draw->mode, count, GL_UNSIGNED_INT, (void *)(4 * first), instances);
    } else {
      glDrawArraysInstanced(draw->mode, (GLint)first, count, instances);
    }
  }
}

static void draw_by_command(const Draw *draw) {
  if (draw->indices) {
    glDrawElementsIndirect(draw->mode, GL_UNSIGNED_INT, NULL);
  } else {
    glDrawArraysIndirect(draw->mode, NULL);
  }
}

// A buffer that the draw itself reads, if it has one, is readied before the program's and bound after them.
static bool ready_input(Buffer *buffer) {
  Storage *storage = buffer ? buffer_storage(buffer, false) : NULL;
  if (storage) barrier_before(&storage->usage, false);
  return storage || !buffer;
}

static void bind_input(Buffer *buffer, GLenum target) {
  if (!buffer) return;
  barrier_note(&buffer->storage->usage, false);
  glBindBuffer(target, buffer->storage->name);
}

// What is drawn depends on the indices and the command too, and adds to what the targets held.
static bool trace_draw(const Draw *draw) {
  bool ok = trace_input(draw->indices) && trace_input(draw->command);
  for (int i = 0; ok && i < draw->output_count; i++) ok = trace_output(&draw->outputs[i]->taint);
  return ok && (draw->output_count > 0 || trace_output(&draw->canvas->taint));
}

static bool rasterize(Program *program, const Draw *draw) {
  if (draw->output_count == 0) {
    target_bind(draw->canvas->framebuffer);
    glViewport(0, 0, draw->canvas->width, draw->canvas->height);
    draw->canvas->has_depth |= draw->depth_test && !draw->keeps_depth;
  } else if (!target_begin(draw->outputs, draw->output_count)) {
    return false;
  }
  if (!ready_input(draw->indices) || !ready_input(draw->command)) return false;
  if (!program_prepare(program, program->shader, 0, 0)) return false;
  set_state(program, draw);
  profile_begin(program->label);
  bind_input(draw->indices, GL_ELEMENT_ARRAY_BUFFER);
  bind_input(draw->command, GL_DRAW_INDIRECT_BUFFER);
  if (draw->keeps_depth) glDepthMask(GL_FALSE);
  if (draw->point_size > 0) {
    glDisable(GL_PROGRAM_POINT_SIZE);
    glDisable(GL_MULTISAMPLE); // such points snap to whole pixels
    glPointSize(draw->point_size);
  }
  if (draw->command) {
    draw_by_command(draw);
  } else {
    draw_batches(program, draw);
  }
  if (draw->point_size > 0) {
    glEnable(GL_PROGRAM_POINT_SIZE);
    glEnable(GL_MULTISAMPLE);
  }
  if (draw->keeps_depth) glDepthMask(GL_TRUE);
  profile_end();
  barrier_note_draw();
  device_counters.draws++;
  return trace_draw(draw) && target_end(draw->outputs, draw->output_count);
}

static bool can_sift(const Program *program, const Draw *draw) {
  // With several samples, a point's edges do not snap to pixels.
  bool snaps = draw->output_count > 0 || draw->canvas->samples == 1;
  return program->records_footprints && snaps && draw->mode == DRAW_POINTS && !draw->indices && !draw->command &&
         draw->instances <= 1;
}

bool program_draw(Program *program, const Draw *draw) {
  if ((draw->count == 0 && !draw->command) || (draw->output_count > 0 && draw->outputs[0]->size == 0)) return true;
  program = variant_for_sizes(program, 0);
  if (!program) return false;
  Grid target =
      draw->output_count ? shape_as_grid(draw->outputs[0]->shape) : (Grid){draw->canvas->width, draw->canvas->height};
  if (!can_sift(program, draw) || !occlusion_pays(draw->count, target)) return rasterize(program, draw);
  Draw sifted = *draw;
  sifted.indices = occlusion_sift(program, &sifted.count, draw->depth_test, target);
  bool ok = sifted.indices && rasterize(program, &sifted);
  buffer_release(sifted.indices);
  return ok;
}
