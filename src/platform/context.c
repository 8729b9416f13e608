#include "platform/context.h"

#define EGL_EGL_PROTOTYPES 0
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <dlfcn.h>
#include <glad/gl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "platform/launcher.h"

#define INSTALL_HINT                                                                                                   \
  "Install your GPU's driver, or Mesa's software one (Debian and Ubuntu: apt install libegl1 libegl-mesa0 "            \
  "libgl1-mesa-dri)"

// libEGL is loaded by hand so that a machine without it gets advice instead of a loader error.
static PFNEGLGETPROCADDRESSPROC get_address;
#define EGL(type, name) ((type)get_address(#name))

typedef struct {
  void *handle;
  EGLenum platform;
  bool is_software;
} Candidate;

typedef struct {
  EGLDisplay display;
  EGLContext context;
} Context;

static Context current;

static bool load_egl(void) {
  if (get_address) return true;
  void *library = dlopen("libEGL.so.1", RTLD_NOW);
  if (!library) return fail("no usable OpenGL: %s. " INSTALL_HINT, dlerror());
  *(void **)&get_address = dlsym(library, "eglGetProcAddress");
  return true;
}

static bool has_extension(const char *extensions, const char *name) { return extensions && strstr(extensions, name); }

static int find_candidates(Candidate candidates[CONTEXT_MAX_DEVICES]) {
  const char *extensions = EGL(PFNEGLQUERYSTRINGPROC, eglQueryString)(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  EGLDeviceEXT devices[CONTEXT_MAX_DEVICES];
  EGLint device_count = 0;
  if (has_extension(extensions, "EGL_EXT_platform_device")) {
    EGL(PFNEGLQUERYDEVICESEXTPROC, eglQueryDevicesEXT)(CONTEXT_MAX_DEVICES, devices, &device_count);
  }
  int count = 0;
  for (int software = 0; software <= 1; software++) {
    for (int i = 0; i < device_count; i++) {
      const char *traits = EGL(PFNEGLQUERYDEVICESTRINGEXTPROC, eglQueryDeviceStringEXT)(devices[i], EGL_EXTENSIONS);
      if (has_extension(traits, "EGL_MESA_device_software") == software) {
        candidates[count++] = (Candidate){devices[i], EGL_PLATFORM_DEVICE_EXT, software};
      }
    }
  }
  if (count == 0 && has_extension(extensions, "EGL_MESA_platform_surfaceless")) {
    candidates[count++] = (Candidate){EGL_DEFAULT_DISPLAY, EGL_PLATFORM_SURFACELESS_MESA};
  }
  return count;
}

static bool make_current(Context context) {
  return EGL(PFNEGLMAKECURRENTPROC, eglMakeCurrent)(context.display, EGL_NO_SURFACE, EGL_NO_SURFACE, context.context);
}

static void destroy(Context context) {
  if (!context.display) return;
  make_current((Context){context.display, EGL_NO_CONTEXT});
  if (context.context) EGL(PFNEGLDESTROYCONTEXTPROC, eglDestroyContext)(context.display, context.context);
  if (context.display != current.display) EGL(PFNEGLTERMINATEPROC, eglTerminate)(context.display);
}

static EGLContext create_context(EGLDisplay display) {
  // Robust access makes a stray read harmless on a GPU, and the notice of a reset keeps its lost work from passing
  // for results. A driver that lacks either refuses the whole list.
  EGLint attributes[][2] = {{EGL_CONTEXT_MAJOR_VERSION, 4},
                            {EGL_CONTEXT_MINOR_VERSION, 3},
                            {EGL_CONTEXT_OPENGL_ROBUST_ACCESS, EGL_TRUE},
                            {EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, EGL_LOSE_CONTEXT_ON_RESET},
                            {EGL_NONE}};
  EGL(PFNEGLBINDAPIPROC, eglBindAPI)(EGL_OPENGL_API);
  EGLContext context = EGL_NO_CONTEXT;
  for (int count = 4; !context && count >= 2; count--) {
    attributes[count][0] = EGL_NONE;
    context = EGL(PFNEGLCREATECONTEXTPROC, eglCreateContext)(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes[0]);
  }
  return context;
}

// Leaves the new context current if the device is usable. Either way the caller destroys what is returned.
static Context try_candidate(Candidate candidate, ContextDevice *device) {
  *device = (ContextDevice){.name = "a device without OpenGL 4.3"};
  Context context = {.display = EGL(PFNEGLGETPLATFORMDISPLAYEXTPROC, eglGetPlatformDisplayEXT)(candidate.platform,
                                                                                               candidate.handle, NULL)};
  if (!context.display || !EGL(PFNEGLINITIALIZEPROC, eglInitialize)(context.display, NULL, NULL)) return (Context){0};
  context.context = create_context(context.display);
  device->usable = context.context && make_current(context);
  if (device->usable)
    snprintf(device->name, sizeof device->name, "%s", EGL(PFNGLGETSTRINGPROC, glGetString)(GL_RENDERER));
  return context;
}

// In KiB, of the current context's device. A GPU inside the processor has little or none, and llvmpipe 26 may
// answer with any number.
static int own_memory(void) {
  enum { GL_DEDICATED_VIDMEM_NVX = 0x9047 }; // Mesa answers too
  GLint size = 0;
  EGL(PFNGLGETINTEGERVPROC, glGetIntegerv)(GL_DEDICATED_VIDMEM_NVX, &size);
  return EGL(PFNGLGETERRORPROC, glGetError)() == GL_NO_ERROR && size > 0 ? size : 0;
}

static bool is_nvidia(void) { return strstr((const char *)EGL(PFNGLGETSTRINGPROC, glGetString)(GL_VENDOR), "NVIDIA"); }

// Mesa lists a laptop's GPUs in any order, so take the one with the most memory of its own.
static bool open_best(const Candidate *candidates, int count) {
  int most_memory = -1;
  for (int i = 0; i < count && !(current.context && candidates[i].is_software); i++) {
    ContextDevice device;
    Context context = try_candidate(candidates[i], &device);
    // Mesa answers for a display chip with llvmpipe, which must not hide a GPU. Its own entry is the last.
    bool is_eligible = device.usable && (!strstr(device.name, "llvmpipe") || (i == count - 1 && !current.context));
    int memory = is_eligible ? own_memory() : -1;
    if (memory <= most_memory) {
      destroy(context);
      continue;
    }
    // Each of a server's cards takes a while to open, and NVIDIA's are all discrete.
    bool is_final = is_nvidia();
    Context weaker = current;
    current = context;
    most_memory = memory;
    destroy(weaker);
    if (is_final) break;
  }
  return current.context && make_current(current);
}

// The processes on one machine take its GPUs in turn: NVIDIA's first, then by their own memory.
static bool open_in_turn(const Candidate *candidates, int count, int place) {
  struct {
    int candidate, merit;
  } gpus[CONTEXT_MAX_DEVICES];
  int found = 0;
  ContextDevice device;
  for (int i = 0; i < count && !candidates[i].is_software && !(found > place && gpus[place].merit == INT_MAX); i++) {
    Context context = try_candidate(candidates[i], &device);
    if (device.usable && !strstr(device.name, "llvmpipe")) {
      int merit = is_nvidia() ? INT_MAX : own_memory(), at = found++;
      for (; at > 0 && gpus[at - 1].merit < merit; at--) gpus[at] = gpus[at - 1];
      gpus[at].candidate = i;
      gpus[at].merit = merit;
    }
    destroy(context);
  }
  if (found == 0) return open_best(candidates, count);
  current = try_candidate(candidates[gpus[place % found].candidate], &device);
  if (!device.usable) context_close();
  return device.usable;
}

// Leaves the usable devices' names in `listed` if none matches.
static bool open_chosen(const Candidate *candidates, int count, const char *choice, Text *listed) {
  // "4090" is a name, not a position.
  bool is_position = choice[strspn(choice, "0123456789")] == '\0' && strlen(choice) <= 2;
  for (int i = 0; i < count; i++) {
    ContextDevice device;
    Context context = try_candidate(candidates[i], &device);
    if (device.usable && (is_position ? strtol(choice, NULL, 10) == i + 1 : strcasestr(device.name, choice) != NULL)) {
      current = context;
      return true;
    }
    if (device.usable) text_printf(listed, "\n  %d: %.200s", i + 1, device.name);
    destroy(context);
  }
  return false;
}

bool context_open(const char *choice) {
  if (!load_egl()) return false;
  Candidate candidates[CONTEXT_MAX_DEVICES];
  int count = find_candidates(candidates);
  Text listed = {0};
  int place = launcher_place();
  bool ok = choice       ? open_chosen(candidates, count, choice, &listed)
            : place >= 0 ? open_in_turn(candidates, count, place)
                         : open_best(candidates, count);
  if (!ok && listed.length == 0) {
    error_set("no usable OpenGL: no device offers version 4.3. " INSTALL_HINT);
  } else if (!ok && text_string(&listed)) {
    error_set("no device matches '%s'; the devices are:%s", choice, text_string(&listed));
  }
  text_free(&listed);
  return ok;
}

void context_close(void) {
  Context closing = current;
  current = (Context){0};
  destroy(closing);
}

GlFunction context_function(const char *name) { return get_address(name); }

int context_list(ContextDevice devices[CONTEXT_MAX_DEVICES]) {
  if (!load_egl()) return -1;
  Candidate candidates[CONTEXT_MAX_DEVICES];
  int count = find_candidates(candidates);
  for (int i = 0; i < count; i++) destroy(try_candidate(candidates[i], &devices[i]));
  if (current.context) make_current(current);
  return count;
}
