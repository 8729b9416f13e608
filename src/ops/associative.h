// A user's `op` is regrouped, so it must be associative. It is tried on some neighbouring values and on each run's
// extremes, and one that is seen not to be is an error.
#pragma once

#include "base/element.h"
#include "base/text.h"

// What follows the call's name in the error.
#define NOT_ASSOCIATIVE "'s op is not associative: op(op(a, b), c) differs from op(a, op(b, c)) for some of the values"

// Appends what shaders/team.glsl and shaders/associative.glsl need to know of gh_op, a function of two values of
// `type`.
void associative_write(Text *text, const ElementType *type);

// How far two groupings of floats may differ, where `largest` is the largest number involved: gpu.verify's tolerance.
double associative_tolerance(const ElementType *type, double largest);
// Small values are within that tolerance whatever the op is. If Lua's groupings of them are more than some roundings
// apart, this is the factor by which to enlarge them for another trial. Otherwise it is 1.
double associative_enlargement(double gap, double largest);
