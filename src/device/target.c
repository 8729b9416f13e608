#include "device/target.h"

#include "base/error.h"
#include "base/memory.h"
#include "device/info.h"
#include "device/storage.h"

typedef struct {
  GLenum texture, layout, scalar;
} PixelFormat;

typedef struct {
  Grid grid;
  GLenum formats[DRAW_MAX_OUTPUTS]; // 0 past the last output
  GLuint framebuffer, depth, colors[DRAW_MAX_OUTPUTS];
} Target;

// A frame draws into the same few sets of buffers again and again.
static Target targets[4];
static int next_target;

static PixelFormat pixel_format(const ElementType *type) {
  if (type == TYPE_INT) return (PixelFormat){GL_R32I, GL_RED_INTEGER, GL_INT};
  if (type == TYPE_UINT) return (PixelFormat){GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT};
  if (type->scalar != SCALAR_FLOAT || type->order) return (PixelFormat){0};
  // A driver need not draw to RGB32F.
  static const GLenum forms[][2] = {{GL_R32F, GL_RED}, {GL_RG32F, GL_RG}, {GL_RGBA32F, GL_RGB}, {GL_RGBA32F, GL_RGBA}};
  return (PixelFormat){forms[type->components - 1][0], forms[type->components - 1][1], GL_FLOAT};
}

bool target_can_hold(const ElementType *type) { return pixel_format(type).texture != 0; }

static bool discards;

void target_bind(GLuint framebuffer) {
  if (discards) glDisable(GL_RASTERIZER_DISCARD);
  discards = false;
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
}

void target_bind_nothing(void) {
  static GLuint empty;
  if (discards) return;
  if (!empty) glGenFramebuffers(1, &empty);
  glBindFramebuffer(GL_FRAMEBUFFER, empty);
  glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_WIDTH, 1);
  glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_HEIGHT, 1);
  glEnable(GL_RASTERIZER_DISCARD);
  discards = true;
}

GLuint target_attach_new(GLenum attachment, GLenum format, Grid grid) {
  GLuint texture;
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glTexStorage2D(GL_TEXTURE_2D, 1, format, grid.width, grid.height);
  glFramebufferTexture(GL_FRAMEBUFFER, attachment, texture, 0);
  return texture;
}

bool target_check(const char *what) {
  return gl_check(what) && (glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE ||
                            fail("the driver cannot draw to %s of this size and type", what));
}

bool target_bind_pixels(Buffer *buffer, GLenum target) {
  bool writing = target == GL_PIXEL_PACK_BUFFER;
  Storage *storage = buffer_storage(buffer, writing);
  if (!storage) return false;
  barrier_before(&storage->usage, writing);
  glBindBuffer(target, storage->name);
  return true;
}

static void destroy(Target *target) {
  glDeleteFramebuffers(1, &target->framebuffer);
  glDeleteTextures(1, &target->depth);
  glDeleteTextures(DRAW_MAX_OUTPUTS, target->colors);
  *target = (Target){0};
}

static bool matches(const Target *target, const Target *wanted) {
  bool same = target->grid.width == wanted->grid.width && target->grid.height == wanted->grid.height;
  for (int i = 0; i < DRAW_MAX_OUTPUTS; i++) same = same && target->formats[i] == wanted->formats[i];
  return same;
}

static Target *bind_target(Buffer *const *outputs, int count) {
  Target wanted = {.grid = shape_as_grid(outputs[0]->shape)};
  for (int i = 0; i < count; i++) wanted.formats[i] = pixel_format(outputs[i]->type).texture;
  for (Target *target = targets; target < targets + COUNT_OF(targets); target++) {
    if (!matches(target, &wanted)) continue;
    target_bind(target->framebuffer);
    return target;
  }
  int most = device_info()->canvas_extent;
  if (wanted.grid.width > most || wanted.grid.height > most) {
    error_set("cannot draw into a grid of %d by %d: this device's limit is %d a side", wanted.grid.width,
              wanted.grid.height, most);
    return NULL;
  }
  Target *target = &targets[next_target];
  next_target = (next_target + 1) % COUNT_OF(targets);
  destroy(target);
  *target = wanted;
  glGenFramebuffers(1, &target->framebuffer);
  target_bind(target->framebuffer);
  GLenum attachments[DRAW_MAX_OUTPUTS];
  for (int i = 0; i < count; i++) {
    attachments[i] = GL_COLOR_ATTACHMENT0 + i;
    target->colors[i] = target_attach_new(attachments[i], target->formats[i], target->grid);
  }
  target->depth = target_attach_new(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F, target->grid);
  glDrawBuffers(count, attachments);
  if (target_check("an output")) return target;
  destroy(target);
  return NULL;
}

// Moves the whole rows, then what a flat buffer has of its last one.
static bool transfer(Buffer *buffer, GLenum direction) {
  if (!target_bind_pixels(buffer, direction)) return false;
  PixelFormat format = pixel_format(buffer->type);
  int width = shape_as_grid(buffer->shape).width, rows = (int)(buffer->size / width);
  const struct { int y, width, height; } parts[] = {{0, width, rows}, {rows, (int)(buffer->size % width), 1}};
  for (int i = 0; i < COUNT_OF(parts) && parts[i].width > 0; i++) {
    void *offset = (void *)((uintptr_t)parts[i].y * width * buffer->type->bytes); // NOLINT(performance-no-int-to-ptr)
    if (direction == GL_PIXEL_PACK_BUFFER) {
      glReadPixels(0, parts[i].y, parts[i].width, parts[i].height, format.layout, format.scalar, offset);
    } else {
      glTexSubImage2D(GL_TEXTURE_2D, 0, 0, parts[i].y, parts[i].width, parts[i].height, format.layout, format.scalar,
                      offset);
    }
  }
  glBindBuffer(direction, 0);
  return true;
}

bool target_begin(Buffer *const *outputs, int count) {
  Target *target = bind_target(outputs, count);
  if (!target) return false;
  for (int i = 0; i < count; i++) {
    glBindTexture(GL_TEXTURE_2D, target->colors[i]);
    if (!transfer(outputs[i], GL_PIXEL_UNPACK_BUFFER)) return false;
  }
  glViewport(0, 0, target->grid.width, target->grid.height);
  glClear(GL_DEPTH_BUFFER_BIT);
  return true;
}

bool target_end(Buffer *const *outputs, int count) {
  for (int i = 0; i < count; i++) {
    glReadBuffer(GL_COLOR_ATTACHMENT0 + i);
    if (!transfer(outputs[i], GL_PIXEL_PACK_BUFFER)) return false;
  }
  return true;
}
