#include "device/template.h"

#include <string.h>

// NOLINTNEXTLINE(misc-no-recursion): no field names itself
void template_append(Text *text, const char *template, const Fields *fields) {
  for (const char *at; (at = strpbrk(template, "@$")); template = at + (*at == '$' ? 2 : 1)) {
    text_append_bytes(text, template, (size_t)(at - template));
    if (*at == '@') {
      text_append(text, fields->name);
    } else {
      template_append(text, fields->fields[(int)at[1]], fields);
    }
  }
  text_append(text, template);
}
