#include "device/canvas.h"

#include <inttypes.h>

#include "base/embedded.h"
#include "base/error.h"
#include "base/memory.h"
#include "device/device.h"
#include "device/fault.h"
#include "device/target.h"

static void delete_images(Canvas *canvas) {
  glDeleteFramebuffers(1, &canvas->framebuffer);
  glDeleteTextures(1, &canvas->color);
  glDeleteTextures(1, &canvas->depth);
  taint_assign(&canvas->taint, NULL);
}

bool canvas_resize(Canvas *canvas, int64_t width, int64_t height) {
  int most = device_info()->canvas_extent;
  if (width < 1 || height < 1 || width > most || height > most) {
    return fail("a canvas cannot be %" PRId64 " by %" PRId64 " pixels: each side goes from 1 to %d", width, height,
                most);
  }
  Canvas next = {.width = (int)width, .height = (int)height, .references = canvas->references};
  Grid grid = {next.width, next.height};
  glGenFramebuffers(1, &next.framebuffer);
  target_bind(next.framebuffer);
  next.color = target_attach_new(GL_COLOR_ATTACHMENT0, GL_RGBA8, grid);
  next.depth = target_attach_new(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F, grid);
  if (!target_check("a canvas")) {
    delete_images(&next);
    return false;
  }
  canvas_clear(&next, (float[]){0, 0, 0, 1});
  if (canvas->framebuffer) canvas_write_scaled(&next, canvas, 0, 0, grid);
  delete_images(canvas);
  *canvas = next;
  return true;
}

Canvas *canvas_create(int64_t width, int64_t height) {
  Canvas *canvas = device_open() ? memory_zeroed(sizeof *canvas) : NULL;
  if (!canvas) return NULL;
  canvas->references = 1;
  if (canvas_resize(canvas, width, height)) return canvas;
  free(canvas);
  return NULL;
}

Canvas *canvas_retain(Canvas *canvas) {
  canvas->references++;
  return canvas;
}

void canvas_release(Canvas *canvas) {
  if (!canvas || --canvas->references > 0) return;
  delete_images(canvas);
  free(canvas);
}

void canvas_clear(Canvas *canvas, const float color[4]) {
  target_bind(canvas->framebuffer);
  glClearColor(color[0], color[1], color[2], color[3]);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  canvas->has_depth = false;
  taint_assign(&canvas->taint, NULL);
}

static bool copy_image(Canvas *canvas, Buffer *pixels, GLenum layout, GLenum scalar) {
  if (!target_bind_pixels(pixels, GL_PIXEL_PACK_BUFFER)) return false;
  target_bind(canvas->framebuffer);
  glReadPixels(0, 0, canvas->width, canvas->height, layout, scalar, NULL);
  glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
  return true;
}

bool canvas_copy_pixels(Canvas *canvas, Buffer *pixels) {
  return copy_image(canvas, pixels, GL_RGBA, GL_UNSIGNED_BYTE);
}

bool canvas_copy_depths(Canvas *canvas, Buffer *depths) {
  return copy_image(canvas, depths, GL_DEPTH_COMPONENT, GL_FLOAT);
}

bool canvas_write_pixels(Canvas *canvas, Buffer *pixels, int x, int y, Grid extent) {
  if (!target_bind_pixels(pixels, GL_PIXEL_UNPACK_BUFFER)) return false;
  glBindTexture(GL_TEXTURE_2D, canvas->color);
  glTexSubImage2D(GL_TEXTURE_2D, 0, x, y, extent.width, extent.height, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
  return faults_pass(&canvas->taint, pixels->taint);
}

bool canvas_write_scaled(Canvas *canvas, const Canvas *source, int x, int y, Grid extent) {
  target_bind(canvas->framebuffer);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, source->framebuffer);
  glBlitFramebuffer(0, 0, source->width, source->height, x, y, x + extent.width, y + extent.height, GL_COLOR_BUFFER_BIT,
                    GL_LINEAR);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, canvas->framebuffer);
  return faults_pass(&canvas->taint, source->taint);
}

bool canvas_read(Canvas *canvas, Buffer *picture) {
  enum { PIXELS, PICTURE, SIZE, BY_WIDTH };
  static const Slot slots[] = {
      [PIXELS] = {"pixels", SLOT_READ, TYPE_UINT},
      [PICTURE] = {"picture", SLOT_CELL_OUT, TYPE_FLOAT4},
      [SIZE] = {"size", .glsl_type = "ivec2"},
      [BY_WIDTH] = {"by_width", .glsl_type = "uvec2"},
  };
  static Program *program;
  if (!program) {
    Code code = {{embedded_text("shaders/canvas_read.glsl")}, slots, COUNT_OF(slots)};
    program = program_create(&(ProgramDesc){.label = "canvas:read", .library = code});
  }
  Buffer *pixels = program ? buffer_create(TYPE_UINT, picture->shape) : NULL;
  if (!pixels) return false;
  program_bind(program, PIXELS, pixels);
  program_bind(program, PICTURE, picture);
  program_set(program, SIZE, (int32_t[]){canvas->width, canvas->height});
  program_set_divisor(program, BY_WIDTH, canvas->width);
  bool ok = canvas_copy_pixels(canvas, pixels) && faults_pass(&pixels->taint, canvas->taint) &&
            program_run_cells(program, picture->size);
  buffer_release(pixels);
  return ok;
}
