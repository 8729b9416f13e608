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
#include "platform/window_display.h"
#include "platform/window_input.h"

enum { DEFAULT_REFRESH_RATE = 60 };

typedef struct {
  bool (*perform)(Window *window, const WindowDesc *desc);
  Window *window;
  const WindowDesc *desc;
  bool ok;
  char problem[512];
} Request;

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_t thread;
static bool is_running;
static Request *request; // under the lock
static Window *windows;  // the display thread's own

// The display thread.

static void on_resize(GLFWwindow *handle, int width, int height) {
  float scale;
  glfw.GetWindowContentScale(handle, &scale, NULL);
  if (width < 1 || height < 1) return;
  Window *window = window_locked(handle);
  if (width != window->state.surface_width || height != window->state.surface_height) {
    window->state.scale = scale;
    window->state.width = (int)ceilf((float)width / scale);
    window->state.height = (int)ceilf((float)height / scale);
  }
  window->state.surface_width = width;
  window->state.surface_height = height;
  window->needs_redraw = true;
  pthread_mutex_unlock(&window_lock);
  wake_signal();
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
  glfw.WindowHint(GLFW_AUTO_ICONIFY, GLFW_FALSE); // a full screen stays while its user types at the prompt
  glfw.WindowHint(GLFW_RESIZABLE, desc->resizable);
  glfw.WindowHintString(GLFW_X11_CLASS_NAME, "gpuhost");
  GLFWwindow *handle = glfw.CreateWindow(desc->width, desc->height, window->title, NULL, NULL);
  if (!handle) return fail_with_glfw_error();
  glfw.SetWindowUserPointer(handle, window);
  window_listen(handle);
  glfw.SetFramebufferSizeCallback(handle, on_resize);
  glfw.SetWindowRefreshCallback(handle, on_expose);
  glfw.MakeContextCurrent(handle);
  // Under Wayland's vsync, a swap waits for as long as the window is hidden. Nothing tears there without it.
  window->swap_period = glfw_is_wayland() ? refresh_seconds() : 0;
  glfw.SwapInterval(window->swap_period == 0);
  float scale;
  glfw.GetWindowContentScale(handle, &scale, NULL);
  window->state = (WindowState){.mouse_x = 0.5, .mouse_y = 0.5, .width = desc->width, .height = desc->height};
  // What was asked for, so that only a real change of size counts as one.
  window->state.surface_width = (int)((float)desc->width * scale);
  window->state.surface_height = (int)((float)desc->height * scale);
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

static bool toggle_fullscreen(Window *window, const WindowDesc *desc) {
  (void)desc;
  Rectangle *old = &window->before_fullscreen;
  GLFWmonitor *monitor = window->is_fullscreen ? NULL : glfw.GetPrimaryMonitor();
  const GLFWvidmode *mode = monitor ? glfw.GetVideoMode(monitor) : NULL;
  if (!window->is_fullscreen && !mode) return fail("cannot fill the screen: the display has no monitor");
  if (mode) {
    glfw.GetWindowPos(window->handle, &old->x, &old->y);
    glfw.GetWindowSize(window->handle, &old->width, &old->height);
    glfw.SetWindowMonitor(window->handle, monitor, 0, 0, mode->width, mode->height, mode->refreshRate);
  } else {
    glfw.SetWindowMonitor(window->handle, NULL, old->x, old->y, old->width, old->height, 0);
  }
  window->is_fullscreen = !window->is_fullscreen;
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
  pthread_mutex_lock(&window_lock);
  Request *taken = request;
  pthread_mutex_unlock(&window_lock);
  if (!taken) return false;
  taken->ok = taken->perform(taken->window, taken->desc);
  if (!taken->ok) snprintf(taken->problem, sizeof taken->problem, "%s", error_message());
  pthread_mutex_lock(&window_lock);
  request = NULL;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&window_lock);
  return true;
}

static void pace(Window *window) {
  double now = clock_seconds();
  window->swap_due_at = fmax(window->swap_due_at + window->swap_period, now);
  if (window->swap_due_at > now) usleep((useconds_t)((window->swap_due_at - now) * 1e6));
}

// Returns whether there was anything to do.
static bool refresh(Window *window) {
  char title[WINDOW_TITLE_BYTES + 32];
  pthread_mutex_lock(&window_lock);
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
  Overlay overlay = window->next_overlay;
  bool has_new_overlay = window->overlay_changed;
  window->next_overlay.pixels = NULL;
  window->overlay_changed = false;
  pthread_mutex_unlock(&window_lock);

  if (retitles) glfw.SetWindowTitle(window->handle, title);
  if (!pixels && !has_new_overlay && !window->needs_redraw) return retitles;
  glfw.MakeContextCurrent(window->handle);
  if (has_new_overlay) {
    window->overlay_box = overlay.box;
    if (overlay.pixels) picture_upload(&window->overlay, overlay.pixels, overlay.box.width, overlay.box.height);
    free(overlay.pixels);
  }
  if (pixels) {
    picture_upload(&window->picture, pixels, width, height);
    pthread_mutex_lock(&window_lock);
    window->is_uploading = false;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&window_lock);
  }
  window->needs_redraw = false;
  picture_draw(&window->picture, window->state.surface_width, window->state.surface_height);
  if (window->overlay_box.width > 0) picture_place(&window->overlay, window->overlay_box, window->state.surface_height);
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
  pthread_mutex_lock(&window_lock);
  while (request) pthread_cond_wait(&changed, &window_lock);
  pthread_mutex_unlock(&window_lock);
  return sent->ok || fail("%s", sent->problem);
}

static bool send(Request sent) {
  pthread_mutex_lock(&window_lock);
  request = &sent;
  pthread_mutex_unlock(&window_lock);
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
  if (!window) return;
  if (is_running) send((Request){destroy, window});
  free(window->next_overlay.pixels);
  free(window);
}

bool window_set_fullscreen(Window *window, bool fullscreen) {
  return fullscreen == window->is_fullscreen || send((Request){toggle_fullscreen, window});
}

void window_set_overlay(Window *window, Overlay overlay, bool frame_follows) {
  pthread_mutex_lock(&window_lock);
  free(window->next_overlay.pixels);
  window->next_overlay = overlay;
  window->overlay_changed = true;
  pthread_mutex_unlock(&window_lock);
  if (!frame_follows) glfw.PostEmptyEvent();
}

void window_set_title(Window *window, const char *title) {
  pthread_mutex_lock(&window_lock);
  snprintf(window->title, sizeof window->title, "%s", title);
  pthread_mutex_unlock(&window_lock);
  window_set_frame_rate(window, 0);
}

void window_set_frame_rate(Window *window, double frames_per_second) {
  pthread_mutex_lock(&window_lock);
  window->frame_rate = frames_per_second;
  window->title_changed = true;
  pthread_mutex_unlock(&window_lock);
  glfw.PostEmptyEvent();
}

void window_present(Window *window, const void *pixels, int width, int height) {
  // A hidden window may never take its frame; this one then replaces it.
  struct timespec limit;
  clock_gettime(CLOCK_MONOTONIC, &limit);
  limit.tv_sec++;
  pthread_mutex_lock(&window_lock);
  while (window->pixels && pthread_cond_clockwait(&changed, &window_lock, CLOCK_MONOTONIC, &limit) == 0) continue;
  while (window->is_uploading) pthread_cond_wait(&changed, &window_lock);
  window->pixels = pixels;
  window->width = width;
  window->height = height;
  pthread_mutex_unlock(&window_lock);
  glfw.PostEmptyEvent();
}

WindowState window_state(Window *window) {
  pthread_mutex_lock(&window_lock);
  WindowState state = window->state;
  pthread_mutex_unlock(&window_lock);
  return state;
}

bool window_next_event(Window *window, WindowEvent *event) {
  pthread_mutex_lock(&window_lock);
  bool has_one = window->event_count > 0;
  if (has_one) {
    *event = window->events[0];
    memmove(window->events, window->events + 1, (size_t)--window->event_count * sizeof *event);
  }
  pthread_mutex_unlock(&window_lock);
  return has_one;
}
