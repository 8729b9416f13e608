// Modules report failure by returning false or NULL after leaving a message here. Only bindings raise.
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Replaces this thread's message. error_message() may be one of the arguments, to add context.
void error_set(const char *format, ...) PRINTF_LIKE(1);
const char *error_message(void);

// For a failure that a caller acts on. error_set makes it ERROR_OTHER, so set the code after the message.
typedef enum { ERROR_OTHER, ERROR_LOOP_CUT } ErrorCode;
void error_set_code(ErrorCode code);
ErrorCode error_code(void);

// For `return fail("...")`.
#define fail(...) (error_set(__VA_ARGS__), false)
