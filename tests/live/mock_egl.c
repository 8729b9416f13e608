// A libEGL that shows the real one's last device as several GPUs. MOCK_GPUS lists them as "name,MiB;name,MiB", where
// MiB is the GPU's own memory. Each one that is opened is named on standard error.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 8, VENDOR = 0x1F00, RENDERER = 0x1F01, DEDICATED_MEMORY = 0x9047 };

typedef struct {
  char name[64], mebibytes[16];
  EGLContext context;
} Gpu;

static Gpu gpus[MOST], *asked, *current;
static EGLDeviceEXT real_device;
static PFNEGLGETPROCADDRESSPROC real_address;
#define REAL(name) ((__typeof__(&(name)))real_address(#name))

EGLBoolean eglQueryDevicesEXT(EGLint most, EGLDeviceEXT *devices, EGLint *count);
const char *eglQueryDeviceStringEXT(EGLDeviceEXT device, EGLint name);
EGLDisplay eglGetPlatformDisplayEXT(EGLenum platform, void *device, const EGLint *attributes);
const char *glGetString(unsigned name);
void glGetIntegerv(unsigned name, int *value);

static EGLBoolean query_devices(EGLint most, EGLDeviceEXT *devices, EGLint *count) {
  REAL(eglQueryDevicesEXT)(most, devices, count);
  real_device = devices[*count - 1];
  const char *list = getenv("MOCK_GPUS");
  *count = 0;
  for (int used; list && sscanf(list, "%63[^,],%15[0-9];%n", gpus[*count].name, gpus[*count].mebibytes, &used) == 2;) {
    devices[*count] = &gpus[*count];
    ++*count;
    list += used;
  }
  return EGL_TRUE;
}

static const char *query_device(Gpu *gpu, EGLint name) {
  (void)name;
  return strcmp(gpu->name, "llvmpipe") == 0 ? "EGL_MESA_device_software" : "";
}

static EGLDisplay get_display(EGLenum platform, Gpu *gpu, const EGLint *attributes) {
  fprintf(stderr, "opened %s\n", gpu->name);
  asked = gpu;
  return REAL(eglGetPlatformDisplayEXT)(platform, real_device, attributes);
}

static EGLContext create_context(EGLDisplay display, EGLConfig config, EGLContext shared, const EGLint *attributes) {
  EGLContext context = REAL(eglCreateContext)(display, config, shared, attributes);
  for (int i = 0; i < MOST; i++) {
    if (&gpus[i] == asked || gpus[i].context == context) gpus[i].context = &gpus[i] == asked ? context : NULL;
  }
  return context;
}

static EGLBoolean make_current(EGLDisplay display, EGLSurface draw, EGLSurface read, EGLContext context) {
  for (int i = 0; context && i < MOST; i++) {
    if (gpus[i].context == context) current = &gpus[i];
  }
  return REAL(eglMakeCurrent)(display, draw, read, context);
}

static const char *get_string(unsigned name) {
  return name == VENDOR || name == RENDERER ? current->name : REAL(glGetString)(name);
}

static void get_integer(unsigned name, int *value) {
  long mebibytes = strtol(current->mebibytes, NULL, 10);
  if (name == DEDICATED_MEMORY && mebibytes > 0) {
    *value = (int)mebibytes * 1024;
  } else {
    REAL(glGetIntegerv)(name == DEDICATED_MEMORY ? 0 : name, value); // an error, as from a driver that cannot say
  }
}

__attribute__((visibility("default"))) __eglMustCastToProperFunctionPointerType eglGetProcAddress(const char *name) {
  if (!real_address) *(void **)&real_address = dlsym(dlopen(REAL_EGL, RTLD_NOW), "eglGetProcAddress");
#define REPLACE(original, mock)                                                                                        \
  if (strcmp(name, #original) == 0) return (__eglMustCastToProperFunctionPointerType)(mock)
  REPLACE(eglQueryDevicesEXT, query_devices);
  REPLACE(eglQueryDeviceStringEXT, query_device);
  REPLACE(eglGetPlatformDisplayEXT, get_display);
  REPLACE(eglCreateContext, create_context);
  REPLACE(eglMakeCurrent, make_current);
  REPLACE(glGetString, get_string);
  REPLACE(glGetIntegerv, get_integer);
  return real_address(name);
}
