// The first byte chooses the options; the rest is a .npy file.
#include "io/npy.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
  if (bytes < 2) return 0;
  const ElementType *const *type = named_element_types;
  for (int skips = data[0] >> 1 & 15; skips > 0 && *type; skips--) type++;
  InputFile input = {fmemopen((void *)(data + 1), bytes - 1, "rb"), bytes - 1};
  if (!input.file) abort();
  buffer_release(npy_load(&input, (LoadOptions){*type, data[0] & 1}));
  fclose(input.file);
  return 0;
}
