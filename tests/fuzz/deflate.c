// A deflate stream, whose measured size must be what zlib unpacks it to.
#define ZLIB_CONST
#include <zlib.h>

#include "io/deflate_size.h"
#include "target.h"

// -1 if zlib refuses it.
static int64_t unpacked_size(const uint8_t *data, size_t bytes) {
  static uint8_t scratch[1 << 16];
  z_stream stream = {.next_in = data, .avail_in = (unsigned)bytes};
  int status = inflateInit2(&stream, -MAX_WBITS);
  while (status == Z_OK) {
    stream.next_out = scratch;
    stream.avail_out = sizeof scratch;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  int64_t size = status == Z_STREAM_END ? (int64_t)stream.total_out : -1;
  inflateEnd(&stream);
  return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
  if (bytes == 0) return 0;
  InputFile input = {fmemopen((void *)data, bytes, "rb"), bytes};
  if (!input.file) abort();
  int64_t measured = deflate_size(&input), unpacked = unpacked_size(data, bytes);
  if (unpacked >= 0 && measured != unpacked) abort();
  fclose(input.file);
  return 0;
}
