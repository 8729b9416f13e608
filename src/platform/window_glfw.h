// GLFW, loaded at first use so that a server needs no X libraries: glfwInit is glfw.Init, and so on.
#pragma once

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <stdbool.h>

#include "platform/window_state.h"

// clang-format off
#define GLFW_FUNCTIONS(X) \
  X(Init) X(GetError) X(WindowHint) X(WindowHintString) X(CreateWindow) X(DestroyWindow) X(SetWindowTitle) \
  X(SetWindowUserPointer) X(GetWindowUserPointer) X(GetWindowSize) X(GetFramebufferSize) X(GetWindowContentScale) \
  X(GetMonitors) X(GetVideoMode) X(GetKeyName) X(MakeContextCurrent) X(GetProcAddress) X(SwapInterval) \
  X(SwapBuffers) X(WaitEvents) X(PollEvents) X(PostEmptyEvent) X(SetKeyCallback) X(SetMouseButtonCallback) \
  X(SetCursorPosCallback) X(SetScrollCallback) X(SetFramebufferSizeCallback) X(SetWindowRefreshCallback) \
  X(SetWindowCloseCallback) X(SetCursorEnterCallback) X(GetPrimaryMonitor) X(GetWindowPos) X(SetWindowMonitor) \
  X(GetCursorPos) X(InitHint)
// clang-format on

typedef struct {
#define DECLARE(name) __typeof__(glfw##name) *name; // NOLINT(bugprone-macro-parentheses)
  GLFW_FUNCTIONS(DECLARE)
#undef DECLARE
} Glfw;

extern Glfw glfw;

bool glfw_load(void);
// Needs GLFW initialised.
bool glfw_is_wayland(void);

// A picture that a window shows, held in its own GL context, which must be current for these calls.
typedef struct {
  int width, height;
  unsigned texture, framebuffer;
} Picture;

void picture_upload(Picture *picture, const void *pixels, int width, int height);
// The largest centred part of a surface that has the picture's proportions.
Rectangle picture_fit(const Picture *picture, int width, int height);
void picture_draw(const Picture *picture, int width, int height);
// Draws it pixel for pixel in a box, which is measured from the top left of a surface of this height.
void picture_place(const Picture *picture, Rectangle box, int height);
