#include "device/desc.h"

#include <string.h>

const char *const update_names[] = {"add", "min", "max", "and", "or", "xor", "set", "claim", NULL};

void fault_append_literal(Text *message, const char *words) {
  for (const char *brace; (brace = strchr(words, '{')); words = brace + 1) {
    text_printf(message, "%.*s{{", (int)(brace - words), words);
  }
  text_append(message, words);
}
