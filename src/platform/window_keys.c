#include "platform/window_keys.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <ctype.h>
#include <string.h>

#include "base/memory.h"

// clang-format off
static const char *const names[] = {
    "mouseleft", "mouseright", "mousemiddle",
    "space", "enter", "tab", "backspace", "insert", "delete", "right", "left", "down", "up", "pageup", "pagedown",
    "home", "end", "shift", "ctrl", "alt", "super", "escape",
    "f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8", "f9", "f10", "f11", "f12",
    "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m",
    "n", "o", "p", "q", "r", "s", "t", "u", "v", "w", "x", "y", "z",
    "0", "1", "2", "3", "4", "5", "6", "7", "8", "9",
    "'", ",", "-", ".", "/", ";", "=", "[", "\\", "]", "`", "+", "*", NULL};
// clang-format on
_Static_assert(COUNT_OF(names) == KEY_COUNT + 1, "KEY_COUNT counts the names");

// Runs of codes whose names follow one another too.
static const struct {
  int first, last;
  const char *name;
} runs[] = {
    {GLFW_KEY_SPACE, GLFW_KEY_SPACE, "space"},
    {GLFW_KEY_ESCAPE, GLFW_KEY_ESCAPE, "escape"},
    {GLFW_KEY_ENTER, GLFW_KEY_END, "enter"},
    {GLFW_KEY_KP_ENTER, GLFW_KEY_KP_ENTER, "enter"},
    {GLFW_KEY_F1, GLFW_KEY_F12, "f1"},
    {GLFW_KEY_LEFT_SHIFT, GLFW_KEY_LEFT_SUPER, "shift"},
    {GLFW_KEY_RIGHT_SHIFT, GLFW_KEY_RIGHT_SUPER, "shift"},
};

const char *const *key_names(void) { return names; }

static int key_named(const char *name) {
  for (int key = 0; key < KEY_COUNT; key++) {
    if (strcmp(names[key], name) == 0) return key;
  }
  return -1;
}

int key_from_glfw(int code, const char *printed) {
  for (int i = 0; i < COUNT_OF(runs); i++) {
    if (code >= runs[i].first && code <= runs[i].last) return key_named(runs[i].name) + code - runs[i].first;
  }
  bool is_digit_row = code >= GLFW_KEY_0 && code <= GLFW_KEY_9; // a French keyboard prints signs there
  int key = printed && !is_digit_row ? key_named(printed) : -1;
  // A key of another alphabet gets the name that a US keyboard has in its place.
  if (key < 0 && code > 0 && code <= GLFW_KEY_GRAVE_ACCENT) key = key_named((char[]){(char)tolower(code), '\0'});
  return key;
}
