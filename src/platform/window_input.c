#include "platform/window_input.h"

#include <math.h>
#include <string.h>

#include "platform/wake.h"

static void unlock_and_wake(void) {
  pthread_mutex_unlock(&window_lock);
  wake_signal();
}

// Moves and scrolls come by the hundred in a slow frame, so a series of them is one event.
static void add_event(Window *window, WindowEvent event) {
  int count = window->event_count;
  WindowEvent *last = count > 0 && window->events[count - 1].kind == event.kind ? &window->events[count - 1] : NULL;
  if (last && (event.kind == EVENT_SCROLL || event.kind == EVENT_OVERLAY_SCROLL)) {
    last->x += event.x;
    last->y += event.y;
  } else if (last && event.kind == EVENT_OVERLAY_POINTER && count > 1 && last[-1].kind == event.kind &&
             last[-1].down == event.down && last->down == event.down) { // a press or a release keeps its place
    *last = event;
  } else if (count < WINDOW_MAX_EVENTS) {
    window->events[window->event_count++] = event;
  }
}

static void note_key(Window *window, int key, bool down) {
  window->state.down[key] = down;
  add_event(window, (WindowEvent){EVENT_KEY, key, down, window->state.mouse_x, window->state.mouse_y});
}

static void on_close(GLFWwindow *handle) {
  window_locked(handle)->state.wants_close = true;
  unlock_and_wake();
}

static void on_key(GLFWwindow *handle, int code, int scancode, int action, int modifiers) {
  (void)modifiers;
  int key = key_from_glfw(code, glfw.GetKeyName(code, scancode));
  if (key < 0 || action == GLFW_REPEAT) return;
  note_key(window_locked(handle), key, action == GLFW_PRESS);
  unlock_and_wake();
  if (code == GLFW_KEY_ESCAPE && action == GLFW_PRESS) on_close(handle);
}

static double unit_clamp(double value) { return fmin(fmax(value, 0), 1); }

static void move_on_picture(Window *window, double x, double y, int width, int height) {
  Rectangle fit = picture_fit(&window->picture, width, height);
  window->state.mouse_x = unit_clamp((x - fit.x) / fit.width);
  window->state.mouse_y = unit_clamp((y - fit.y) / fit.height);
  if (window->state.down[KEY_MOUSE_LEFT] && !isnan(window->cursor_x)) {
    window->state.drag_x += (x - window->cursor_x) / height;
    window->state.drag_y += (y - window->cursor_y) / height;
  }
}

static WindowEvent overlay_pointer(const Window *window, double x, double y, int width, int height) {
  return (WindowEvent){EVENT_OVERLAY_POINTER, .down = window->overlay_buttons & 1U << KEY_MOUSE_LEFT,
                       .x = x * window->state.surface_width / width - window->overlay_box.x,
                       .y = y * window->state.surface_height / height - window->overlay_box.y};
}

// Gives the pointer to the overlay or to the picture. A drag stays with the one that it began on.
static void follow_pointer(Window *window, double x, double y) {
  int width, height;
  glfw.GetWindowSize(window->handle, &width, &height);
  if (width < 1 || height < 1) return;
  const bool *down = window->state.down;
  WindowEvent pointer = overlay_pointer(window, x, y, width, height);
  bool is_inside = pointer.x >= 0 && pointer.x < window->overlay_box.width && pointer.y >= 0 &&
                   pointer.y < window->overlay_box.height;
  bool drags_picture = down[KEY_MOUSE_LEFT] || down[KEY_MOUSE_RIGHT] || down[KEY_MOUSE_MIDDLE];
  bool was_on_overlay = window->is_on_overlay;
  window->is_on_overlay = window->overlay_buttons || (is_inside && !drags_picture);
  if (!window->is_on_overlay) move_on_picture(window, x, y, width, height);
  window->cursor_x = x;
  window->cursor_y = y;
  if (!window->is_on_overlay && !was_on_overlay) return;
  add_event(window, pointer);
  wake_signal();
}

// The overlay may have come or gone under a pointer that has not moved.
static Window *lock_at_pointer(GLFWwindow *handle) {
  Window *window = window_locked(handle);
  double x = window->cursor_x, y = window->cursor_y;
  if (isnan(x)) glfw.GetCursorPos(handle, &x, &y);
  follow_pointer(window, x, y);
  return window;
}

static void on_cursor(GLFWwindow *handle, double x, double y) {
  follow_pointer(window_locked(handle), x, y);
  pthread_mutex_unlock(&window_lock);
}

static void on_crossing(GLFWwindow *handle, int has_entered) {
  Window *window = window_locked(handle);
  if (!has_entered && window->is_on_overlay && !window->overlay_buttons)
    add_event(window, (WindowEvent){EVENT_OVERLAY_POINTER, .x = -1, .y = -1});
  unlock_and_wake();
}

static void on_button(GLFWwindow *handle, int button, int action, int modifiers) {
  (void)modifiers;
  if (button > GLFW_MOUSE_BUTTON_MIDDLE) return;
  Window *window = lock_at_pointer(handle);
  int key = KEY_MOUSE_LEFT + button;
  if (window->is_on_overlay) {
    window->overlay_buttons = (window->overlay_buttons & ~(1U << key)) | (unsigned)(action == GLFW_PRESS) << key;
    follow_pointer(window, window->cursor_x, window->cursor_y);
  } else {
    note_key(window, key, action == GLFW_PRESS);
  }
  unlock_and_wake();
}

static void on_scroll(GLFWwindow *handle, double x, double y) {
  Window *window = lock_at_pointer(handle);
  if (!window->is_on_overlay) window->state.scroll += y;
  // GLFW counts sideways notches to the left.
  add_event(window, (WindowEvent){window->is_on_overlay ? EVENT_OVERLAY_SCROLL : EVENT_SCROLL, .x = 0 - x, .y = y});
  unlock_and_wake();
}

void window_listen(GLFWwindow *handle) {
  glfw.SetKeyCallback(handle, on_key);
  glfw.SetMouseButtonCallback(handle, on_button);
  glfw.SetCursorPosCallback(handle, on_cursor);
  glfw.SetCursorEnterCallback(handle, on_crossing);
  glfw.SetScrollCallback(handle, on_scroll);
  glfw.SetWindowCloseCallback(handle, on_close);
}
