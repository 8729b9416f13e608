// A .npz archive.
#include "io/npz.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
  if (bytes == 0) return 0;
  InputFile input = {fmemopen((void *)data, bytes, "rb"), bytes};
  if (!input.file) abort();
  Archive archive = {0};
  npz_load(&input, (LoadOptions){0}, &archive);
  archive_clear(&archive);
  fclose(input.file);
  return 0;
}
