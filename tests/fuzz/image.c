// An image file, for the guards round stb.
#include "io/image.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
  buffer_release(image_load(data, bytes, (LoadOptions){0}));
  return 0;
}
