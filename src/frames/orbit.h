// A camera that the mouse turns round a target.
#pragma once

#include "base/mat4.h"
#include "platform/window_state.h"

// The view before any drag or scroll.
typedef struct {
  double target[3], distance, yaw, pitch, fov, aspect;
  double near, far; // NaN to follow the zoom
} Orbit;

// `spent_drag` gathers the dragging past a pole, which is forgotten so that dragging back answers at once.
bool orbit_camera(const Orbit *orbit, const WindowState *state, double *spent_drag, Mat4 *camera);
