#include "platform/window_glfw.h"

#include <dlfcn.h>
#include <glad/gl.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"

Glfw glfw;
static void *library;

// GLFW 3.4's numbers, which 3.3's header lacks.
enum { HINT_PLATFORM = 0x50003, PLATFORM_WAYLAND = 0x60003, PLATFORM_X11 = 0x60004 };

// Left to itself, 3.4 tries Wayland even where no such display is named, prints that library's complaint, and does not
// say why X11 failed.
static void choose_platform(void) {
  const char *wayland = getenv("WAYLAND_DISPLAY");
  if (!(wayland && *wayland) && dlsym(library, "glfwGetPlatform")) glfw.InitHint(HINT_PLATFORM, PLATFORM_X11);
}

bool glfw_load(void) {
  library = dlopen("libglfw.so.3", RTLD_NOW);
  if (!library) return fail("%s (Debian and Ubuntu: apt install libglfw3)", dlerror());
#define LOAD(name)                                                                                                     \
  *(void **)&glfw.name = dlsym(library, "glfw" #name);                                                                 \
  if (!glfw.name) return fail("GLFW 3.3 or newer is needed");
  GLFW_FUNCTIONS(LOAD)
  choose_platform();
  return true;
}

// GLFW 3.4 chooses when it starts; 3.3 is built for one or the other.
bool glfw_is_wayland(void) {
  int (*platform)(void);
  *(void **)&platform = dlsym(library, "glfwGetPlatform");
  return platform ? platform() == PLATFORM_WAYLAND : dlsym(library, "glfwGetWaylandDisplay") != NULL;
}

// glad's pointers are the device's, whose driver may not be the display's.
#define GL(name) ((__typeof__(glad_gl##name))glfw.GetProcAddress("gl" #name))

void picture_upload(Picture *picture, const void *pixels, int width, int height) {
  if (!picture->texture) {
    GL(GenTextures)(1, &picture->texture);
    GL(GenFramebuffers)(1, &picture->framebuffer);
  }
  GL(BindTexture)(GL_TEXTURE_2D, picture->texture);
  GL(BindFramebuffer)(GL_READ_FRAMEBUFFER, picture->framebuffer);
  if (width != picture->width || height != picture->height) {
    GL(TexImage2D)(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    GL(FramebufferTexture2D)(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, picture->texture, 0);
    picture->width = width;
    picture->height = height;
  }
  GL(TexSubImage2D)(GL_TEXTURE_2D, 0, 0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
}

Rectangle picture_fit(const Picture *picture, int width, int height) {
  if (!picture->texture) return (Rectangle){0, 0, width, height};
  double scale = fmin((double)width / picture->width, (double)height / picture->height);
  int fit_width = (int)lround(picture->width * scale), fit_height = (int)lround(picture->height * scale);
  return (Rectangle){(width - fit_width) / 2, (height - fit_height) / 2, fit_width, fit_height};
}

// `to` is measured from the bottom left.
static void blit(const Picture *picture, Rectangle to) {
  GLenum filter = to.width % picture->width == 0 ? GL_NEAREST : GL_LINEAR;
  __typeof__(glad_glBlitFramebuffer) copy = GL(BlitFramebuffer);
  GL(BindFramebuffer)(GL_READ_FRAMEBUFFER, picture->framebuffer);
  copy(0, 0, picture->width, picture->height, to.x, to.y, to.x + to.width, to.y + to.height, GL_COLOR_BUFFER_BIT,
       filter);
}

void picture_draw(const Picture *picture, int width, int height) {
  Rectangle fit = picture_fit(picture, width, height);
  GL(Viewport)(0, 0, width, height); // Mesa looks for a new size here
  GL(ClearColor)(0, 0, 0, 1);
  if (!picture->texture || fit.width != width || fit.height != height) GL(Clear)(GL_COLOR_BUFFER_BIT);
  if (picture->texture) blit(picture, fit);
}

void picture_place(const Picture *picture, Rectangle box, int height) {
  blit(picture, (Rectangle){box.x, height - box.y - box.height, box.width, box.height});
}
