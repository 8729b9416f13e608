// Turns GLFW's input into a window's state and events, and keeps the overlay's mouse apart from the picture's.
#pragma once

#include "platform/window_display.h"

// Sets the callbacks for keys, the mouse and the close button.
void window_listen(GLFWwindow *handle);
