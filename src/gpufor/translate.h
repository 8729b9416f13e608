// Turns gpufor's kernel text into a program for the device. It needs no device itself.
#pragma once

#include "gpufor/translation.h"

// Bit k of `doubted` says that premise k does not hold; the premises themselves are the same whatever it is.
// Free the translation's arena afterwards, on failure too. It points into the listing's passages.
bool translate(Translation *translation, const Listing *listing, Argument *const *arguments, int argument_count,
               uint64_t doubted);
