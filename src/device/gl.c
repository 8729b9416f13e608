#include "device/gl.h"

#include <string.h>

#include "base/error.h"
#include "platform/context.h"

void (*gl_buffer_storage)(GLenum target, GLsizeiptr bytes, const void *data, GLbitfield flags);
GLenum (*gl_reset_status)(void);

int gl_limit(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

bool gl_has_extension(const char *name) {
  for (int i = 0, count = gl_limit(GL_NUM_EXTENSIONS); i < count; i++) {
    if (strcmp((const char *)glGetStringi(GL_EXTENSIONS, i), name) == 0) return true;
  }
  return false;
}

bool gl_load(void) {
  gl_buffer_storage = (void (*)(GLenum, GLsizeiptr, const void *, GLbitfield))context_function("glBufferStorage");
  gl_reset_status = (GLenum(*)(void))context_function("glGetGraphicsResetStatusARB");
  if (!gladLoadGL(context_function)) return fail("out of memory while loading OpenGL");
  if (!gl_has_extension("GL_ARB_robustness")) gl_reset_status = NULL;
  return true;
}

void gl_use_program(GLuint name) {
  // A program in use is not deleted until another replaces it, so its name cannot come back meanwhile.
  static GLuint in_use;
  if (in_use != name) glUseProgram(name);
  in_use = name;
}

enum { CONTEXT_LOST = 0x0507 };

static GLenum take_error(void) {
  GLenum code = glGetError();
  for (int flag = 0; code != GL_NO_ERROR && flag < 8 && glGetError() != GL_NO_ERROR; flag++) continue;
  return code;
}

static bool check_code(GLenum code, const char *what) {
  // A reset is reported once, and nothing works after it.
  static bool lost;
  lost = lost || code == CONTEXT_LOST;
  if (lost) {
    return fail("the device was reset, and its buffers are lost; a kernel may have run longer than the driver allows");
  }
  if (code == GL_NO_ERROR) return true;
  if (code == GL_OUT_OF_MEMORY) return fail("out of device memory for %s", what);
  return fail("the driver refused %s (OpenGL error 0x%04X)", what, code);
}

static GLenum earlier_error;

void gl_allocation_begin(void) {
  GLenum code = take_error();
  if (earlier_error == GL_NO_ERROR) earlier_error = code;
}

bool gl_allocation_end(const char *what) { return check_code(take_error(), what); }

bool gl_check(const char *what) {
  gl_allocation_begin();
  GLenum code = earlier_error;
  earlier_error = GL_NO_ERROR;
  // After a reset the first few reads can succeed, with stale data and no error.
  if (gl_reset_status && gl_reset_status() != GL_NO_ERROR) code = CONTEXT_LOST;
  return check_code(code, what);
}
