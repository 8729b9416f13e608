#include "frames/orbit.h"

#include <math.h>

bool orbit_camera(const Orbit *orbit, const WindowState *state, double *spent_drag, Mat4 *camera) {
  static const double radians_per_height = M_PI, zoom_per_notch = 0.9, steepest = M_PI / 2 - 0.01;
  double zoomed = orbit->distance * pow(zoom_per_notch, fmin(fmax(state->scroll, -100), 100));
  double yaw = orbit->yaw - state->drag_x * radians_per_height;
  double tilt = (state->drag_y - *spent_drag) * radians_per_height + orbit->pitch;
  double pitch = fmin(fmax(tilt, -steepest), steepest);
  if (state->down[KEY_MOUSE_LEFT]) *spent_drag += (tilt - pitch) / radians_per_height;
  const double *target = orbit->target;
  double eye[] = {target[0] + zoomed * cos(pitch) * sin(yaw), target[1] + zoomed * sin(pitch),
                  target[2] + zoomed * cos(pitch) * cos(yaw)};
  double near = isnan(orbit->near) ? zoomed / 100 : orbit->near;
  double far = isnan(orbit->far) ? 100 * fmax(orbit->distance, zoomed) : orbit->far;
  Mat4 projection, view;
  if (!mat4_perspective(&projection, orbit->fov, orbit->aspect, near, far)) return false;
  if (!mat4_look_at(&view, eye, target, (double[]){0, 1, 0})) return false;
  *camera = mat4_multiply(&projection, &view);
  return true;
}
