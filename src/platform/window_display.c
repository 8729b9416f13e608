#include "platform/window_display.h"

pthread_mutex_t window_lock = PTHREAD_MUTEX_INITIALIZER;

Window *window_locked(GLFWwindow *handle) {
  pthread_mutex_lock(&window_lock);
  return glfw.GetWindowUserPointer(handle);
}
