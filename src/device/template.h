// GLSL with gaps: @ stands for an array's name, and $A to $Z for a template's fields.
#pragma once

#include "base/text.h"

typedef struct {
  const char *name;
  const char *fields['Z' + 1]; // by letter; each may be a template itself
} Fields;

void template_append(Text *text, const char *template, const Fields *fields);
