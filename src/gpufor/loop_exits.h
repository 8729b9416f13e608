// llvmpipe 22 goes on computing a loop's values for an invocation that has left it, while its neighbours turn, and
// keeps safe only those that differ from one way out to another. So a turn starts with a way out that is never taken.
#pragma once

#include "base/arena.h"
#include "device/program.h"

// Rewrites the loops in the source's text, those in its macros too, and keeps its lines. `natural` is an int that is
// not negative, which the driver cannot know. Fails, naming the line, for a loop that it cannot rewrite.
bool loop_exits_add(Source *source, const char *natural, const char *label, Arena *arena);
