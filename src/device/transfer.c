#include "device/transfer.h"

#include <string.h>
#include <sys/param.h>

#include "base/element.h"
#include "device/info.h"
#include "device/mover.h"
#include "device/staging.h"

bool transfer_up(Storage *storage, size_t offset, size_t bytes, const void *data) {
  device_counters.bytes_up += (int64_t)bytes;
  return staging_upload(storage, offset, bytes, data);
}

bool transfer_down(const Download *downloads, int count) {
  device_counters.waits++;
  for (int i = 0; i < count; i++) device_counters.bytes_down += (int64_t)downloads[i].bytes;
  if (!device_tuning()->maps_buffers) return staging_download(downloads, count);
  for (const Download *download = downloads; download < downloads + count; download++) {
    glGetBufferSubData(storage_bind_for_driver(download->storage, false), (GLintptr)download->offset,
                       (GLsizeiptr)download->bytes, download->data);
  }
  return gl_check("the work so far");
}

bool transfer_copy(Storage *to, size_t to_offset, Storage *from, size_t from_offset, size_t bytes) {
  if (!device_tuning()->maps_buffers) return mover_copy(to, to_offset, from, from_offset, bytes);
  GLenum source = storage_bind_for_driver(from, false), target = storage_bind_for_driver(to, true);
  glCopyBufferSubData(source, target, (GLintptr)from_offset, (GLintptr)to_offset, (GLsizeiptr)bytes);
  return true;
}

bool transfer_fill(Storage *storage, size_t bytes, const void *pattern, int pattern_bytes) {
  if (!device_tuning()->maps_buffers) return mover_fill(storage, bytes, pattern, pattern_bytes);
  GLenum target = storage_bind_for_driver(storage, true);
  // One repeated byte, as in zeros, is a memset to the driver.
  bool uniform = memcmp(pattern, (const char *)pattern + 1, (size_t)pattern_bytes - 1) == 0;
  if (uniform || pattern_bytes == 4) {
    glClearBufferSubData(target, uniform ? GL_R8UI : GL_R32UI, 0, (GLsizeiptr)bytes, GL_RED_INTEGER,
                         uniform ? GL_UNSIGNED_BYTE : GL_UNSIGNED_INT, pattern);
    return true;
  }
  // llvmpipe repeats a wider pattern one memcpy at a time, so what has been filled is copied onwards instead.
  enum { SEED_ELEMENTS = 64 };
  char seed[SEED_ELEMENTS * ELEMENT_MAX_BYTES];
  size_t filled = MIN(bytes, SEED_ELEMENTS * (size_t)pattern_bytes);
  for (size_t at = 0; at < filled; at += (size_t)pattern_bytes) memcpy(seed + at, pattern, (size_t)pattern_bytes);
  glBufferSubData(target, 0, (GLsizeiptr)filled, seed);
  for (size_t part; filled < bytes; filled += part) {
    part = MIN(MIN(filled, bytes - filled), 8192 * (size_t)pattern_bytes);
    transfer_copy(storage, filled, storage, 0, part);
  }
  return true;
}
