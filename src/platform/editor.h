// The prompt's line editor: libedit, reading standard input, which must be a terminal.
#pragma once

#include <stdbool.h>

typedef struct {
  // Called whenever no key is at hand. It returns when one is, at a wake_signal, or with true to drop the line.
  // What it prints appears above the line.
  bool (*wait)(void *context);
  // Returns the text to insert after `before`, the line up to the cursor; NULL if it has printed choices instead.
  const char *(*complete)(void *context, const char *before);
  void *context;
} EditorHooks;

// `history_path` may be NULL. A history that cannot be kept does not stop the editor. It replaces stdout and stderr.
bool editor_open(const char *history_path);
// The line without its newline, good until the next call. NULL at the end of input or when `cancelled`.
const char *editor_read(const char *prompt, const EditorHooks *hooks, bool *cancelled);
void editor_remember(const char *entry);
