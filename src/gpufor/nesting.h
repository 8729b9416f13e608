// llvmpipe ignores conditions that are nested more than 80 deep, and says nothing.
#pragma once

#include "device/program.h"

// Opens the device. On llvmpipe it fails, naming the line, if the text would nest too deep once the driver has written
// out its calls and jumps. Macros are to be expanded first.
bool nesting_check(const Source *source, const char *label);
