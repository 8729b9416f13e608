// How each element type is laid out for a shader, and the GLSL that reaches it.
#pragma once

#include "device/linked.h"
#include "device/template.h"

void slot_declare(Text *text, const Binding *binding, GLenum stage);
// $T is an element's type, $S a component's, and $M that of the words that the array is declared as. $W is word `c` of
// element `i`. $F makes a component of `word`, and $P a word of `part`.
Fields array_fields(const Binding *array);
// Defines a function whose body runs on the page that holds element `i`.
void array_define(Text *text, const Binding *array, const Fields *fields, const char *head, const char *body);
