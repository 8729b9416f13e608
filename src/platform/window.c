#include "platform/window.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "platform/wake.h"
#include "platform/window_glfw.h"

enum { TITLE_BYTES = 512, DEFAULT_REFRESH_RATE = 60 };

struct Window {
  // The display thread's own.
  Window *next;
  GLFWwindow *handle;
  Picture picture;
  int surface_width, surface_height;
  double cursor_x, cursor_y;
  bool needs_redraw;
  double swap_period, swap_due_at; // where vsync is off

  // Under the lock.
  WindowState state;
  KeyEvent keys[WINDOW_MAX_KEY_EVENTS];
  int key_count;
  char title[TITLE_BYTES];
  double frame_rate;
  bool title_changed, is_uploading;
  const void *pixels; // of the frame that waits
  int width, height;
};

typedef struct {
  bool (*perform)(Window *window, const WindowDesc *desc);
  Window *window;
  const WindowDesc *desc;
  bool ok;
  char problem[512];
} Request;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_t thread;
static bool is_running;
static Request *request; // under the lock
static Window *windows;  // the display thread's own

// The display thread.

static Window *lock_window(GLFWwindow *handle) {
  pthread_mutex_lock(&lock);
  return glfw.GetWindowUserPointer(handle);
}

static void note_key(GLFWwindow *handle, int key, int action) {
  if (key < 0 || action == GLFW_REPEAT) return;
  Window *window = lock_window(handle);
  window->state.down[key] = action == GLFW_PRESS;
  if (window->key_count < WINDOW_MAX_KEY_EVENTS)
    window->keys[window->key_count++] = (KeyEvent){key, action == GLFW_PRESS};
  pthread_mutex_unlock(&lock);
  wake_signal();
}

static void on_close(GLFWwindow *handle) {
  lock_window(handle)->state.wants_close = true;
  pthread_mutex_unlock(&lock);
  wake_signal();
}

static void on_key(GLFWwindow *handle, int code, int scancode, int action, int modifiers) {
  (void)modifiers;
  note_key(handle, key_from_glfw(code, glfw.GetKeyName(code, scancode)), action);
  if (code == GLFW_KEY_ESCAPE && action == GLFW_PRESS) on_close(handle);
}

static void on_button(GLFWwindow *handle, int button, int action, int modifiers) {
  (void)modifiers;
  if (button <= GLFW_MOUSE_BUTTON_MIDDLE) note_key(handle, KEY_MOUSE_LEFT + button, action);
}

static double unit_clamp(double value) { return fmin(fmax(value, 0), 1); }

static void on_cursor(GLFWwindow *handle, double x, double y) {
  int width, height;
  glfw.GetWindowSize(handle, &width, &height);
  if (width < 1 || height < 1) return;
  Window *window = lock_window(handle);
  Rectangle fit = picture_fit(&window->picture, width, height);
  window->state.mouse_x = unit_clamp((x - fit.x) / fit.width);
  window->state.mouse_y = unit_clamp((y - fit.y) / fit.height);
  if (window->state.down[KEY_MOUSE_LEFT] && !isnan(window->cursor_x)) {
    window->state.drag_x += (x - window->cursor_x) / height;
    window->state.drag_y += (y - window->cursor_y) / height;
  }
  window->cursor_x = x;
  window->cursor_y = y;
  pthread_mutex_unlock(&lock);
}

static void on_scroll(GLFWwindow *handle, double x, double y) {
  (void)x;
  lock_window(handle)->state.scroll += y;
  pthread_mutex_unlock(&lock);
}

static void on_resize(GLFWwindow *handle, int width, int height) {
  float scale;
  glfw.GetWindowContentScale(handle, &scale, NULL);
  if (width < 1 || height < 1) return;
  Window *window = lock_window(handle);
  if (width != window->surface_width || height != window->surface_height) {
    window->state.scale = scale;
    window->state.width = (int)ceilf((float)width / scale);
    window->state.height = (int)ceilf((float)height / scale);
  }
  window->surface_width = width;
  window->surface_height = height;
  window->needs_redraw = true;
  pthread_mutex_unlock(&lock);
}

static void on_expose(GLFWwindow *handle) { ((Window *)glfw.GetWindowUserPointer(handle))->needs_redraw = true; }

static bool fail_with_glfw_error(void) {
  const char *description = NULL;
  glfw.GetError(&description);
  return fail("%s", description ? description : "GLFW gave no reason");
}

// Of the fastest monitor: on a slower one, vsync holds frames back.
static double refresh_seconds(void) {
  int count = 0, fastest = DEFAULT_REFRESH_RATE;
  GLFWmonitor **monitors = glfw.GetMonitors(&count);
  for (int i = 0; i < count; i++) {
    const GLFWvidmode *mode = glfw.GetVideoMode(monitors[i]);
    if (mode && mode->refreshRate > fastest) fastest = mode->refreshRate;
  }
  return 1.0 / fastest;
}

static bool create(Window *window, const WindowDesc *desc) {
  glfw.WindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfw.WindowHint(GLFW_ALPHA_BITS, 0);
  glfw.WindowHint(GLFW_DEPTH_BITS, 0);
  glfw.WindowHint(GLFW_STENCIL_BITS, 0);
  glfw.WindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
  glfw.WindowHint(GLFW_RESIZABLE, desc->resizable);
  glfw.WindowHintString(GLFW_X11_CLASS_NAME, "gpuhost");
  GLFWwindow *handle = glfw.CreateWindow(desc->width, desc->height, window->title, NULL, NULL);
  if (!handle) return fail_with_glfw_error();
  glfw.SetWindowUserPointer(handle, window);
  glfw.SetKeyCallback(handle, on_key);
  glfw.SetMouseButtonCallback(handle, on_button);
  glfw.SetCursorPosCallback(handle, on_cursor);
  glfw.SetScrollCallback(handle, on_scroll);
  glfw.SetFramebufferSizeCallback(handle, on_resize);
  glfw.SetWindowRefreshCallback(handle, on_expose);
  glfw.SetWindowCloseCallback(handle, on_close);
  glfw.MakeContextCurrent(handle);
  // Under Wayland's vsync, a swap waits for as long as the window is hidden. Nothing tears there without it.
  window->swap_period = glfw_is_wayland() ? refresh_seconds() : 0;
  glfw.SwapInterval(window->swap_period == 0);
  float scale;
  glfw.GetWindowContentScale(handle, &scale, NULL);
  // What was asked for, so that only a real change of size counts as one.
  window->surface_width = (int)((float)desc->width * scale);
  window->surface_height = (int)((float)desc->height * scale);
  window->state = (WindowState){.mouse_x = 0.5, .mouse_y = 0.5, .width = desc->width, .height = desc->height};
  window->state.scale = scale;
  window->state.refresh_seconds = refresh_seconds();
  window->cursor_x = NAN;
  window->handle = handle;
  window->next = windows;
  windows = window;
  int width, height;
  glfw.GetFramebufferSize(handle, &width, &height);
  on_resize(handle, width, height);
  return true;
}

static bool destroy(Window *window, const WindowDesc *desc) {
  (void)desc;
  Window **link = &windows;
  while (*link != window) link = &(*link)->next;
  *link = window->next;
  glfw.DestroyWindow(window->handle);
  return true;
}

static bool start(Window *window, const WindowDesc *desc) {
  (void)window, (void)desc;
  is_running = glfw_load() && (glfw.Init() || fail_with_glfw_error());
  return is_running;
}

static bool stop(Window *window, const WindowDesc *desc) {
  (void)window, (void)desc;
  is_running = false;
  return true;
}

// Returns whether there was anything to do.
static bool serve_request(void) {
  pthread_mutex_lock(&lock);
  Request *taken = request;
  pthread_mutex_unlock(&lock);
  if (!taken) return false;
  taken->ok = taken->perform(taken->window, taken->desc);
  if (!taken->ok) snprintf(taken->problem, sizeof taken->problem, "%s", error_message());
  pthread_mutex_lock(&lock);
  request = NULL;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
  return true;
}

static void pace(Window *window) {
  double now = clock_seconds();
  window->swap_due_at = fmax(window->swap_due_at + window->swap_period, now);
  if (window->swap_due_at > now) usleep((useconds_t)((window->swap_due_at - now) * 1e6));
}

// Returns whether there was anything to do.
static bool refresh(Window *window) {
  char title[TITLE_BYTES + 32];
  pthread_mutex_lock(&lock);
  bool retitles = window->title_changed;
  if (retitles) {
    double rate = window->frame_rate;
    snprintf(title, sizeof title, rate > 0 ? "%s - %.*f fps" : "%s", window->title, rate < 10, rate);
  }
  const void *pixels = window->pixels;
  int width = window->width, height = window->height;
  window->pixels = NULL;
  window->title_changed = false;
  window->is_uploading = pixels != NULL;
  pthread_mutex_unlock(&lock);

  if (retitles) glfw.SetWindowTitle(window->handle, title);
  if (!pixels && !window->needs_redraw) return retitles;
  glfw.MakeContextCurrent(window->handle);
  if (pixels) {
    picture_upload(&window->picture, pixels, width, height);
    pthread_mutex_lock(&lock);
    window->is_uploading = false;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
  }
  window->needs_redraw = false;
  picture_draw(&window->picture, window->surface_width, window->surface_height);
  glfw.SwapBuffers(window->handle);
  pace(window);
  return true;
}

static void *run_display(void *unused) {
  serve_request();
  while (is_running) {
    bool was_busy = serve_request();
    for (Window *window = windows; window && is_running; window = window->next) was_busy |= refresh(window);
    // The work above may have swallowed the event that announces more, so sleep only after an idle round.
    (was_busy ? glfw.PollEvents : glfw.WaitEvents)();
  }
  return unused;
}

// The caller's thread.

static bool await(Request *sent) {
  pthread_mutex_lock(&lock);
  while (request) pthread_cond_wait(&changed, &lock);
  pthread_mutex_unlock(&lock);
  return sent->ok || fail("%s", sent->problem);
}

static bool send(Request sent) {
  pthread_mutex_lock(&lock);
  request = &sent;
  pthread_mutex_unlock(&lock);
  glfw.PostEmptyEvent();
  return await(&sent); // NOLINT(clang-analyzer-core.StackAddressEscape): the display thread has cleared `request`
}

// The driver must not be torn down under a thread that is drawing.
static void stop_at_exit(void) {
  if (pthread_equal(pthread_self(), thread)) { // Xlib exits from there when the display goes away
    fputs("gpuhost: the connection to the display was lost\n", stderr);
    fflush(stdout);
    _exit(EXIT_FAILURE);
  }
  send((Request){stop});
  pthread_join(thread, NULL);
}

static bool start_thread(void) {
  static Request first = {start};
  request = &first;
  sigset_t all, before; // signals are the main thread's
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int problem = pthread_create(&thread, NULL, run_display, NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (problem) return fail("%s", strerror(problem));
  if (await(&first)) return atexit(stop_at_exit) == 0;
  pthread_join(thread, NULL);
  return false;
}

bool window_display_named(void) {
  const char *x11 = getenv("DISPLAY"), *wayland = getenv("WAYLAND_DISPLAY");
  return (x11 && *x11) || (wayland && *wayland);
}

Window *window_open(const WindowDesc *desc) {
  Window *window = memory_zeroed(sizeof *window);
  if (!window) return NULL;
  snprintf(window->title, sizeof window->title, "%s", desc->title);
  if (wake_open() && (is_running || start_thread()) && send((Request){create, window, desc})) return window;
  free(window);
  error_set("cannot open a window: %s. To draw offscreen, use --headless or unset DISPLAY", error_message());
  return NULL;
}

void window_close(Window *window) {
  if (window && is_running) send((Request){destroy, window});
  free(window);
}

void window_set_title(Window *window, const char *title) {
  pthread_mutex_lock(&lock);
  snprintf(window->title, sizeof window->title, "%s", title);
  pthread_mutex_unlock(&lock);
  window_set_frame_rate(window, 0);
}

void window_set_frame_rate(Window *window, double frames_per_second) {
  pthread_mutex_lock(&lock);
  window->frame_rate = frames_per_second;
  window->title_changed = true;
  pthread_mutex_unlock(&lock);
  glfw.PostEmptyEvent();
}

void window_present(Window *window, const void *pixels, int width, int height) {
  // A hidden window may never take its frame; this one then replaces it.
  struct timespec limit;
  clock_gettime(CLOCK_MONOTONIC, &limit);
  limit.tv_sec++;
  pthread_mutex_lock(&lock);
  while (window->pixels && pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &limit) == 0) continue;
  while (window->is_uploading) pthread_cond_wait(&changed, &lock);
  window->pixels = pixels;
  window->width = width;
  window->height = height;
  pthread_mutex_unlock(&lock);
  glfw.PostEmptyEvent();
}

WindowState window_state(Window *window) {
  pthread_mutex_lock(&lock);
  WindowState state = window->state;
  pthread_mutex_unlock(&lock);
  return state;
}

bool window_next_key(Window *window, KeyEvent *event) {
  pthread_mutex_lock(&lock);
  bool has_one = window->key_count > 0;
  if (has_one) {
    *event = window->keys[0];
    memmove(window->keys, window->keys + 1, (size_t)--window->key_count * sizeof *event);
  }
  pthread_mutex_unlock(&lock);
  return has_one;
}
