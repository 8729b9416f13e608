#include "device/fault_messages.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"

enum { SITE_LOOP_CUT = 0x7FFFFF }; // as in shaders/faults.glsl

FaultMessages *fault_messages_create(const ProgramDesc *desc, const char *label) {
  FaultMessages *messages = memory_zeroed(sizeof *messages);
  if (!messages) return NULL;
  int user = desc->user.fault_count, library = desc->library.fault_count;
  *messages = (FaultMessages){.references = 1, .user_count = user, .library_count = library};
  messages->label = arena_printf(&messages->arena, "%s", label);
  messages->texts = arena_allocate(&messages->arena, (size_t)(user + library) * sizeof *messages->texts);
  for (int i = 0; messages->texts && i < user + library; i++) {
    const char *text = i < user ? desc->user.faults[i] : desc->library.faults[i - user];
    if (text) messages->texts[i] = arena_printf(&messages->arena, "%s", text);
  }
  if (!messages->arena.failed) return messages;
  fault_messages_release(messages);
  return NULL;
}

void fault_messages_release(FaultMessages *messages) {
  if (!messages || --messages->references > 0) return;
  arena_free(&messages->arena);
  free(messages);
}

// `placeholder` points at the digit that follows a brace.
static void append_value(Text *message, const char *placeholder, const FaultValues *values) {
  union {
    int32_t words[2];
    int64_t as_long;
    float as_float;
    double as_double;
  } value = {{values->words[(placeholder[0] - '0') & 7], values->words[(placeholder[0] - '0' + 1) & 7]}};
  switch (placeholder[1] == ':' ? placeholder[2] : 'i') {
  case 'l': text_printf(message, "%" PRId64, value.as_long); break;
  case 'f': text_printf(message, "%.9g", value.as_float); break;
  case 'd': text_printf(message, "%.17g", value.as_double); break;
  default: text_printf(message, "%d", value.words[0]); break;
  }
}

void fault_describe(const FaultMessages *messages, int site, const FaultValues *values) {
  error_set("a kernel met a fault");
  if (site == SITE_LOOP_CUT) {
    error_set("%s: the driver cut a loop short. llvmpipe before Mesa 25 allows 65,535 turns in total for each run of a "
              "kernel: spread the loop over more cells or several runs, or use a newer Mesa or a GPU",
              messages->label);
    error_set_code(ERROR_LOOP_CUT);
    return;
  }
  if (site > messages->user_count || site < -messages->library_count) return;
  Text message = {0};
  const char *c = messages->texts[site > 0 ? site - 1 : messages->user_count - site - 1];
  for (; *c; c++) {
    if (c[0] == '{' && c[1] >= '0' && c[1] <= '7' && strchr(c, '}')) {
      append_value(&message, c + 1, values);
      c = strchr(c, '}');
    } else {
      text_append_bytes(&message, c, 1);
      if (c[0] == '{' && c[1] == '{') c++;
    }
  }
  if (text_string(&message)) error_set("%s", text_string(&message));
  text_free(&message);
}
