#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[4096];
static _Thread_local ErrorCode message_code;

void error_set(const char *format, ...) {
  char next[sizeof message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(next, sizeof next, format, arguments);
  va_end(arguments);
  memcpy(message, next, strlen(next) + 1);
  message_code = ERROR_OTHER;
}

const char *error_message(void) { return message; }

void error_set_code(ErrorCode code) { message_code = code; }

ErrorCode error_code(void) { return message_code; }
