#include "device/canvas.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/embedded.h"
#include "base/error.h"
#include "base/memory.h"
#include "device/device.h"
#include "device/dispatch.h"
#include "device/fault.h"
#include "device/target.h"

static void delete_images(Canvas *canvas) {
  glDeleteFramebuffers(2, (GLuint[]){canvas->plain.framebuffer, canvas->sampled.framebuffer});
  glDeleteTextures(2, (GLuint[]){canvas->plain.color, canvas->plain.depth});
  glDeleteRenderbuffers(2, (GLuint[]){canvas->sampled.color, canvas->sampled.depth});
  taint_assign(&canvas->taint, NULL);
}

static GLuint attach_image(const Canvas *canvas, GLenum attachment, GLenum format, int samples) {
  if (samples == 1) return target_attach_new(attachment, format, (Grid){canvas->width, canvas->height});
  GLuint image;
  glGenRenderbuffers(1, &image);
  glBindRenderbuffer(GL_RENDERBUFFER, image);
  glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, canvas->width, canvas->height);
  glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, image);
  return image;
}

static bool create_images(Canvas *canvas, CanvasImages *images, int samples) {
  glGenFramebuffers(1, &images->framebuffer);
  target_bind(canvas->framebuffer = images->framebuffer);
  images->color = attach_image(canvas, GL_COLOR_ATTACHMENT0, GL_RGBA8, samples);
  images->depth = attach_image(canvas, GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F, samples);
  return target_check("a canvas");
}

static bool create_sampled_images(Canvas *canvas) {
  if (!create_images(canvas, &canvas->sampled, canvas->samples)) return false;
  glGetIntegerv(GL_SAMPLES, &canvas->samples);
  if (canvas->samples > CANVAS_MAX_SAMPLES) return fail("the driver gave a canvas %d samples", canvas->samples);
  for (int i = 0; i < canvas->samples; i++) glGetMultisamplefv(GL_SAMPLE_POSITION, i, canvas->sample_places[i]);
  return true;
}

bool canvas_resize(Canvas *canvas, int64_t width, int64_t height) {
  int most = device_info()->canvas_extent;
  if (width < 1 || height < 1 || width > most || height > most) {
    return fail("a canvas cannot be %" PRId64 " by %" PRId64 " pixels: each side goes from 1 to %d", width, height,
                most);
  }
  Canvas next = {(int)width, (int)height, canvas->samples, .references = canvas->references};
  if (!create_images(&next, &next.plain, 1) || (next.samples > 1 && !create_sampled_images(&next))) {
    delete_images(&next);
    return false;
  }
  canvas_clear(&next, (float[]){0, 0, 0, 1});
  if (canvas->framebuffer) canvas_write_scaled(&next, canvas, canvas_area(&next));
  delete_images(canvas);
  *canvas = next;
  return true;
}

Canvas *canvas_create(int64_t width, int64_t height, int64_t samples) {
  Canvas *canvas = device_open() ? memory_zeroed(sizeof *canvas) : NULL;
  if (!canvas) return NULL;
  GLint most_samples = 1;
  if (samples > 1) glGetIntegerv(GL_MAX_SAMPLES, &most_samples);
  canvas->samples = (int)MAX(1, MIN(samples, MIN(most_samples, CANVAS_MAX_SAMPLES)));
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

static Area clip(const Canvas *canvas, Area area) {
  int x = MAX(area.x, 0), y = MAX(area.y, 0);
  return (Area){x, y, MAX(MIN(area.x + area.width, canvas->width) - x, 0),
                MAX(MIN(area.y + area.height, canvas->height) - y, 0)};
}

void canvas_clear_area(Canvas *canvas, Area area, const float color[4]) {
  area = clip(canvas, area);
  target_bind(canvas->framebuffer);
  if (area.width == canvas->width && area.height == canvas->height) {
    canvas->has_depth = false;
    taint_assign(&canvas->taint, NULL);
  } else {
    glEnable(GL_SCISSOR_TEST);
    glScissor(area.x, area.y, area.width, area.height);
  }
  glClearColor(color[0], color[1], color[2], color[3]);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  glDisable(GL_SCISSOR_TEST);
}

void canvas_clear(Canvas *canvas, const float color[4]) { canvas_clear_area(canvas, canvas_area(canvas), color); }

static void blit(const CanvasImages *to, Area into, const CanvasImages *from, Area area, GLbitfield image) {
  bool scales = into.width != area.width || into.height != area.height;
  target_bind(to->framebuffer);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, from->framebuffer);
  glBlitFramebuffer(area.x, area.y, area.x + area.width, area.y + area.height, into.x, into.y, into.x + into.width,
                    into.y + into.height, image, scales ? GL_LINEAR : GL_NEAREST);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, to->framebuffer);
}

// These two bring the plain images up to date before a read, and the sampled ones after a write.
static void merge_samples(const Canvas *canvas, Area area, GLbitfield image) {
  if (canvas->samples > 1) blit(&canvas->plain, area, &canvas->sampled, area, image);
}

static void spread_to_samples(const Canvas *canvas, Area area) {
  if (canvas->samples > 1) blit(&canvas->sampled, area, &canvas->plain, area, GL_COLOR_BUFFER_BIT);
}

static bool copy_image(Canvas *canvas, Area area, Buffer *pixels, GLenum layout, GLenum scalar) {
  merge_samples(canvas, area, layout == GL_RGBA ? GL_COLOR_BUFFER_BIT : GL_DEPTH_BUFFER_BIT);
  if (!target_bind_pixels(pixels, GL_PIXEL_PACK_BUFFER)) return false;
  target_bind(canvas->plain.framebuffer);
  glReadPixels(area.x, area.y, area.width, area.height, layout, scalar, NULL);
  glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
  return true;
}

bool canvas_copy_pixels(Canvas *canvas, Buffer *pixels) {
  return copy_image(canvas, canvas_area(canvas), pixels, GL_RGBA, GL_UNSIGNED_BYTE);
}

bool canvas_copy_depths(Canvas *canvas, Area area, Buffer *depths) {
  return copy_image(canvas, area, depths, GL_DEPTH_COMPONENT, GL_FLOAT);
}

bool canvas_write_pixels(Canvas *canvas, Buffer *pixels, Area area) {
  Area seen = clip(canvas, area);
  if (seen.width == 0 || seen.height == 0) return true;
  if (!target_bind_pixels(pixels, GL_PIXEL_UNPACK_BUFFER)) return false;
  uintptr_t skipped = 4 * ((uintptr_t)(seen.y - area.y) * area.width + (seen.x - area.x));
  glBindTexture(GL_TEXTURE_2D, canvas->plain.color);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, area.width);
  glTexSubImage2D(GL_TEXTURE_2D, 0, seen.x, seen.y, seen.width, seen.height, GL_RGBA, GL_UNSIGNED_BYTE,
                  (void *)skipped); // NOLINT(performance-no-int-to-ptr)
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
  spread_to_samples(canvas, seen);
  return faults_pass(&canvas->taint, pixels->taint);
}

void canvas_fetch_area(const Canvas *canvas, Area area, void *pixels) {
  target_bind(canvas->plain.framebuffer);
  glReadPixels(area.x, area.y, area.width, area.height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
}

void canvas_store_area(Canvas *canvas, Area area, const void *pixels) {
  glBindTexture(GL_TEXTURE_2D, canvas->plain.color);
  glTexSubImage2D(GL_TEXTURE_2D, 0, area.x, area.y, area.width, area.height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
}

bool canvas_write_scaled(Canvas *canvas, const Canvas *source, Area area) {
  merge_samples(source, canvas_area(source), GL_COLOR_BUFFER_BIT);
  blit(&canvas->plain, area, &source->plain, canvas_area(source), GL_COLOR_BUFFER_BIT);
  spread_to_samples(canvas, clip(canvas, area));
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
    Code code = {
        .source.text = embedded_text("shaders/canvas_read.glsl"), .slots = slots, .slot_count = COUNT_OF(slots)};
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
