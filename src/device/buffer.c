#include "device/buffer.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/memory.h"
#include "device/device.h"
#include "device/fault.h"
#include "device/storage.h"

static bool host_is_mapping(void) { return device_tuning()->maps_buffers; }

static bool within_limits(Shape shape) {
  bool fits = shape_size(shape) <= BUFFER_MAX_ELEMENTS;
  for (int d = 0; d < shape.rank; d++) fits = fits && shape.extent[d] <= BUFFER_MAX_ELEMENTS;
  return fits ||
         fail("a buffer of %s elements is too large: the limit is %d", shape_text(shape).text, BUFFER_MAX_ELEMENTS);
}

static bool fits_device(const ElementType *type, Shape shape) {
  int64_t bytes = shape_size(shape) * type->bytes, most = device_info()->buffer_bytes;
  return bytes <= most ||
         fail("a %s buffer of %s is too large: it takes %" PRId64 " bytes, and this driver's limit is %" PRId64,
              type->name, shape_text(shape).text, bytes, most);
}

Buffer *buffer_create(const ElementType *type, Shape shape) {
  if (!within_limits(shape) || !device_open() || !fits_device(type, shape)) return NULL;
  Buffer *buffer = memory_zeroed(sizeof *buffer);
  if (!buffer) return NULL;
  *buffer = (Buffer){.type = type, .shape = shape, .size = shape_size(shape), .references = 1};
  buffer->storage = storage_acquire(buffer_bytes(buffer));
  if (!buffer->storage) {
    free(buffer);
    return NULL;
  }
  device_counters.live_buffers++;
  device_counters.live_bytes += (int64_t)buffer_bytes(buffer);
  return buffer;
}

Buffer *buffer_retain(Buffer *buffer) {
  buffer->references++;
  return buffer;
}

static void close_host_view(Buffer *buffer) {
  if (!buffer->host) return;
  if (host_is_mapping()) {
    storage_unmap(buffer->storage);
  } else {
    free(buffer->host);
    buffer->host_is_current = false;
  }
  buffer->host = NULL;
}

static bool open_host_view(Buffer *buffer) {
  if (!buffer->host)
    buffer->host = host_is_mapping() ? storage_map(buffer->storage) : memory_resize(NULL, buffer_bytes(buffer));
  return buffer->host != NULL;
}

void buffer_discard(Buffer *buffer) {
  if (!buffer->storage) return;
  close_host_view(buffer);
  storage_release(buffer->storage);
  buffer->storage = NULL;
  device_counters.live_buffers--;
  device_counters.live_bytes -= (int64_t)buffer_bytes(buffer);
}

void buffer_release(Buffer *buffer) {
  if (!buffer || --buffer->references > 0) return;
  buffer_discard(buffer);
  free(buffer);
}

bool buffer_check(const Buffer *buffer) { return buffer->storage || fail("the buffer was released"); }

static void upload_staged(Buffer *buffer) {
  size_t bytes = buffer->staged_end - buffer->staged_begin;
  if (bytes == 0) return;
  if (!host_is_mapping())
    storage_upload(buffer->storage, buffer->staged_begin, bytes, buffer->host + buffer->staged_begin);
  buffer->staged_begin = buffer->staged_end = 0;
  device_counters.uploads++;
}

static bool fetch(Buffer *buffer) {
  if (!open_host_view(buffer)) return false;
  if (buffer->host_is_current || buffer->staged_end - buffer->staged_begin == buffer_bytes(buffer)) return true;
  if (!host_is_mapping()) {
    upload_staged(buffer);
    if (!storage_download(buffer->storage, 0, buffer_bytes(buffer), buffer->host)) return false;
  }
  buffer->host_is_current = true;
  device_counters.readbacks++;
  return true;
}

const void *buffer_read(Buffer *buffer) {
  return buffer_check(buffer) && faults_collect() && fetch(buffer) ? buffer->host : NULL;
}

bool buffer_read_part(Buffer *buffer, int64_t first, int64_t count, void *elements) {
  Storage *storage = buffer_storage(buffer, false);
  if (!storage || !faults_collect()) return false;
  size_t element_bytes = (size_t)buffer->type->bytes;
  device_counters.readbacks++;
  return storage_download(storage, (size_t)first * element_bytes, (size_t)count * element_bytes, elements);
}

void *buffer_stage(Buffer *buffer, int64_t first, int64_t count) {
  if (!buffer_check(buffer) || !open_host_view(buffer)) return NULL;
  size_t begin = (size_t)first * (size_t)buffer->type->bytes, end = begin + (size_t)count * (size_t)buffer->type->bytes;
  // What is staged is one run of bytes, so a gap in it must hold the device's values.
  bool leaves_gap = buffer->staged_end > 0 && (begin > buffer->staged_end || end < buffer->staged_begin);
  if (leaves_gap && !fetch(buffer)) return NULL;
  buffer->staged_begin = buffer->staged_end > 0 ? MIN(buffer->staged_begin, begin) : begin;
  buffer->staged_end = MAX(buffer->staged_end, end);
  buffer->version++;
  return buffer->host + begin;
}

Storage *buffer_storage(Buffer *buffer, bool writing) {
  if (!buffer_check(buffer)) return NULL;
  upload_staged(buffer);
  if (writing) buffer->host_is_current = false;
  buffer->version += writing;
  if (host_is_mapping() || !buffer->host_is_current) close_host_view(buffer);
  return buffer->storage;
}

bool buffer_flush(Buffer *buffer) { return buffer_storage(buffer, false) != NULL; }

bool buffer_fill(Buffer *buffer, const void *element) {
  Storage *storage = buffer_storage(buffer, true);
  if (storage && buffer->size > 0) storage_fill(storage, buffer_bytes(buffer), element, buffer->type->bytes);
  return storage != NULL;
}

bool buffer_copy(Buffer *to, int64_t to_first, Buffer *from, int64_t from_first, int64_t count) {
  Storage *source = buffer_storage(from, false), *target = buffer_storage(to, true);
  if (!source || !target) return false;
  size_t bytes = (size_t)to->type->bytes;
  if (count > 0)
    storage_copy(target, (size_t)to_first * bytes, source, (size_t)from_first * bytes, (size_t)count * bytes);
  return true;
}

static void take_contents(Buffer *to, const Buffer *from) {
  to->version++;
  to->storage = from->storage;
  to->host = from->host;
  to->host_is_current = from->host_is_current;
  to->staged_begin = from->staged_begin;
  to->staged_end = from->staged_end;
}

void buffer_swap(Buffer *a, Buffer *b) {
  Buffer old_a = *a;
  take_contents(a, b);
  take_contents(b, &old_a);
}
