#include "device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "device/fault.h"
#include "device/gl.h"

static bool is_open;
static char chosen[256];

void device_choose(const char *choice) { snprintf(chosen, sizeof chosen, "%s", choice); }

// os.exit and a plain lua5.4 end without asking for faults, so the last chance to report one is here.
static void close_at_exit(void) {
  bool clean = device_sync();
  is_open = false;
  context_close();
  if (clean) return;
  fprintf(stderr, "gpuhost: %s\n", error_message());
  fflush(NULL);
  _exit(EXIT_FAILURE);
}

bool device_open(void) {
  if (is_open) return true;
  const char *choice = *chosen ? chosen : getenv("GPUHOST_DEVICE");
  if (!context_open(choice && *choice ? choice : NULL)) return false;
  if (!gl_load() || !device_read_info()) {
    context_close();
    return false;
  }
  GLuint vertex_array;
  glGenVertexArrays(1, &vertex_array);
  glBindVertexArray(vertex_array);
  glEnable(GL_PROGRAM_POINT_SIZE);
  glDisable(GL_DITHER);
  glDepthFunc(GL_LEQUAL);
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
  is_open = true;
  atexit(close_at_exit);
  return true;
}

bool device_sync(void) {
  if (!is_open) return true;
  // Fetching the faults is the wait, if there can be any.
  device_counters.waits += !faults_are_awaited();
  if (!faults_fetch(NULL)) return false;
  glFinish();
  return gl_check("the work so far") && faults_collect();
}
