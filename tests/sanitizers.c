// Linked into sanitized builds.
#pragma GCC visibility push(default)
#include <dlfcn.h>

const char *__asan_default_options(void), *__ubsan_default_options(void);

// A report must not pass for a script's error, whose status is 1. LeakSanitizer sometimes misreads the thread-local
// blocks of a loaded driver, and crashes on them.
const char *__asan_default_options(void) { return "exitcode=99:allocator_may_return_null=1:intercept_tls_get_addr=0"; }
const char *__ubsan_default_options(void) { return "exitcode=99:print_stacktrace=1"; }

// What a driver keeps in its static variables would look leaked once it was unloaded.
int dlclose(void *library) {
  (void)library;
  return 0;
}
