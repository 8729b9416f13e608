#include "frames/screen.h"

#include <sys/param.h>

#include "device/device.h"

void screen_close(Screen *screen) {
  window_close(screen->window);
  buffer_release(screen->frames[0]);
  buffer_release(screen->frames[1]);
  *screen = (Screen){0};
}

bool screen_deliver(Screen *screen) {
  if (!screen->is_undelivered) return true;
  Buffer *frame = screen->frames[screen->filling];
  screen->is_undelivered = false;
  const void *pixels = buffer_read(frame);
  if (!pixels) return false;
  window_present(screen->window, pixels, (int)frame->shape.extent[1], (int)frame->shape.extent[0]);
  screen->filling = !screen->filling;
  return true;
}

bool screen_present(Screen *screen, Canvas *canvas) {
  if (!screen->window) return true;
  if (!screen_deliver(screen)) return false;
  Shape shape = shape_grid(canvas->height, canvas->width);
  Buffer **frame = &screen->frames[screen->filling];
  if (!*frame || !shape_equal((*frame)->shape, shape)) {
    buffer_release(*frame);
    *frame = buffer_create(TYPE_UINT, shape);
  }
  if (!*frame || !canvas_copy_pixels(canvas, *frame)) return false;
  screen->is_undelivered = true;
  return device_tuning()->defers_frames || screen_deliver(screen);
}

bool screen_fit_canvas(const Screen *screen, Canvas *canvas, bool hidpi) {
  if (!screen->window || canvas->is_pinned) return true;
  WindowState state = window_state(screen->window);
  double scale = hidpi ? state.scale : 1;
  int most = device_info()->canvas_extent;
  int width = MIN((int)((screen->resizable ? state.width : screen->width) * scale), most);
  int height = MIN((int)((screen->resizable ? state.height : screen->height) * scale), most);
  return (width == canvas->width && height == canvas->height) || canvas_resize(canvas, MAX(width, 1), MAX(height, 1));
}
