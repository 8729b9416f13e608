#include "io/input.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/memory.h"

bool input_open(InputFile *input, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return fail("%s", strerror(errno));
  if (!S_ISREG(status.st_mode)) return fail("it is %s", S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
  if (status.st_size == 0) return fail("the file is empty");
  *input = (InputFile){fopen(path, "rbe"), (size_t)status.st_size};
  return input->file || fail("%s", strerror(errno));
}

bool input_read(InputFile *input, void *data, size_t bytes) {
  if (bytes > input->bytes_left) return fail("the file is cut short");
  if (input->read && !input->read(input, data, bytes)) return false;
  if (!input->read && fread(data, 1, bytes, input->file) != bytes) {
    return fail("%s", ferror(input->file) ? strerror(errno) : "the file is cut short");
  }
  input->bytes_left -= bytes;
  return true;
}

void *input_read_new(InputFile *input, size_t bytes) {
  void *data = memory_resize(NULL, bytes);
  if (data && input_read(input, data, bytes)) return data;
  free(data);
  return NULL;
}
