// Keeps what the program prints apart from the line that is being edited.
#pragma once

#include <stdbool.h>

// Replaces stdout and stderr, where they are terminals, with streams that go through this file.
bool editor_output_open(void);
// From now, the first output erases the line, whose cursor is so many rows down, and wakes the main thread.
void editor_output_watch(int cursor_row);
// Ends that. Returns whether the line was erased; the cursor is then at the start of an empty row.
bool editor_output_settle(void);
