#include "device/buffer.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/memory.h"
#include "device/device.h"
#include "device/fault.h"
#include "device/transfer.h"

// One element brings a piece with it. A trip to a GPU takes about as long as carrying TRIP_BYTES more would, so a
// buffer is fetched whole once its trips have cost as much as that.
enum { PIECE_BYTES = 2048, TRIP_BYTES = 64 << 10 };

static uint64_t last_version;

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
  *buffer =
      (Buffer){.type = type, .shape = shape, .size = shape_size(shape), .version = ++last_version, .references = 1};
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
  if (!buffer->host.data) return;
  if (host_is_mapping()) {
    storage_unmap(buffer->storage);
  } else {
    free(buffer->host.data);
  }
  buffer->host.data = NULL;
}

static bool open_host_view(Buffer *buffer) {
  if (!buffer->host.data)
    buffer->host.data = host_is_mapping() ? storage_map(buffer->storage) : memory_resize(NULL, buffer_bytes(buffer));
  return buffer->host.data != NULL;
}

void buffer_clear_taint(Buffer *buffer) { taint_assign(&buffer->taint, NULL); }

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
  buffer_clear_taint(buffer);
  free(buffer);
}

bool buffer_check(const Buffer *buffer) { return buffer->storage || fail("the buffer was released"); }

static size_t range_bytes(ByteRange range) { return range.end - range.begin; }

static bool covers(ByteRange outer, ByteRange inner) { return outer.begin <= inner.begin && inner.end <= outer.end; }

static bool touch(ByteRange a, ByteRange b) { return a.begin <= b.end && b.begin <= a.end; }

static ByteRange hull(ByteRange a, ByteRange b) { return (ByteRange){MIN(a.begin, b.begin), MAX(a.end, b.end)}; }

static ByteRange range_of(const Buffer *buffer, int64_t first, int64_t count) {
  return (ByteRange){(size_t)(first * buffer->type->bytes), (size_t)((first + count) * buffer->type->bytes)};
}

static ByteRange whole(const Buffer *buffer) { return range_of(buffer, 0, buffer->size); }

// Whether a partial transfer still pays; counts it if so.
static bool take_trip(Buffer *buffer) {
  size_t bytes = buffer_bytes(buffer);
  if (host_is_mapping() || bytes <= PIECE_BYTES || buffer->host.trips * TRIP_BYTES >= bytes) return false;
  buffer->host.trips++;
  return true;
}

static bool upload_staged(Buffer *buffer) {
  struct HostView *host = &buffer->host;
  size_t offset = host->staged.begin, bytes = range_bytes(host->staged);
  if (bytes == 0) return true;
  if (!host_is_mapping() && !transfer_up(buffer->storage, offset, bytes, host->data + offset)) return false;
  host->staged = (ByteRange){0};
  host->staged_has_gaps = false;
  device_counters.uploads++;
  return true;
}

// What to fetch for the sake of `wanted`. A reader who walks on past what is known gets as much again each time.
static ByteRange choose_fetch(Buffer *buffer, ByteRange wanted) {
  ByteRange known = buffer->host.known;
  bool walks_on = known.end > 0 && known.begin <= wanted.begin && wanted.begin <= known.end;
  if (!walks_on && !take_trip(buffer)) return whole(buffer);
  size_t begin = walks_on ? known.end : wanted.begin - wanted.begin % (PIECE_BYTES / 2);
  size_t end = MAX(wanted.end, begin + (walks_on ? range_bytes(known) : PIECE_BYTES));
  return (ByteRange){begin, MIN(end, buffer_bytes(buffer))};
}

static bool download(Buffer *buffer, ByteRange wanted) {
  struct HostView *host = &buffer->host;
  ByteRange range = choose_fetch(buffer, wanted);
  if (!upload_staged(buffer)) return false;
  // A failure may leave anything in the range.
  ByteRange before = host->known;
  host->known = (ByteRange){0};
  if (!faults_fetch(&(Download){buffer->storage, range.begin, range_bytes(range), host->data + range.begin}))
    return false;
  host->known = touch(before, range) ? hull(before, range) : range;
  return true;
}

static bool fetch(Buffer *buffer, ByteRange wanted) {
  struct HostView *host = &buffer->host;
  if (!open_host_view(buffer)) return false;
  if (covers(host->known, wanted) || covers(host->staged, wanted)) return true;
  if (host_is_mapping()) {
    host->known = whole(buffer);
    device_counters.waits += !faults_are_awaited();
  } else if (!download(buffer, wanted)) {
    return false;
  }
  device_counters.readbacks++;
  return true;
}

const void *buffer_view(Buffer *buffer, int64_t first, int64_t count) {
  ByteRange wanted = range_of(buffer, first, count);
  bool is_here = buffer->host.data && covers(buffer->host.known, wanted);
  bool ok = (is_here || (buffer_check(buffer) && fetch(buffer, wanted))) && faults_check(buffer->taint);
  return ok ? buffer->host.data + wanted.begin : NULL;
}

const void *buffer_read(Buffer *buffer) { return buffer_view(buffer, 0, buffer->size); }

bool buffer_read_part(Buffer *buffer, int64_t first, int64_t count, void *elements) {
  const void *view = buffer_view(buffer, first, count);
  return view && memcpy(elements, view, (size_t)(count * buffer->type->bytes));
}

const void *buffer_read_faulty(Buffer *buffer) {
  return buffer_check(buffer) && fetch(buffer, whole(buffer)) ? buffer->host.data : NULL;
}

// What is staged is one run of bytes, so before a write elsewhere either it goes, or the gap gets the device's values.
static bool close_gap(Buffer *buffer, ByteRange written) {
  struct HostView *host = &buffer->host;
  ByteRange both = hull(host->staged, written);
  bool is_near = range_bytes(both) <= range_bytes(host->staged) + range_bytes(written) + PIECE_BYTES;
  if (!(is_near && covers(host->known, both)) && take_trip(buffer)) return upload_staged(buffer);
  if (!covers(host->known, both) && !fetch(buffer, whole(buffer))) return false;
  host->staged_has_gaps = range_bytes(host->staged) > 0;
  return true;
}

void *buffer_stage(Buffer *buffer, int64_t first, int64_t count) {
  struct HostView *host = &buffer->host;
  if (!host->data && !(buffer_check(buffer) && open_host_view(buffer))) return NULL;
  ByteRange written = range_of(buffer, first, count);
  if (range_bytes(host->staged) > 0 && !touch(host->staged, written) && !close_gap(buffer, written)) return NULL;
  host->staged = range_bytes(host->staged) > 0 ? hull(host->staged, written) : written;
  if (buffer->taint && covers(host->staged_has_gaps ? written : host->staged, whole(buffer)))
    buffer_clear_taint(buffer);
  buffer->version = ++last_version;
  return host->data + written.begin;
}

Storage *buffer_storage(Buffer *buffer, bool writing) {
  if (!buffer_check(buffer) || !upload_staged(buffer)) return NULL;
  if (writing) {
    buffer->host.known = (ByteRange){0};
    buffer->version = ++last_version;
  }
  buffer->host.trips = 0;
  if (buffer->host.data && (host_is_mapping() || buffer->host.known.end == 0)) close_host_view(buffer);
  return buffer->storage;
}

bool buffer_flush(Buffer *buffer) { return buffer_storage(buffer, false) != NULL; }

// Ends a write of `count` elements, and passes on whether it succeeded.
static bool wrote(Buffer *buffer, int64_t count, bool ok) {
  if (ok && count == buffer->size) buffer_clear_taint(buffer);
  return ok;
}

bool buffer_write(Buffer *buffer, const void *elements) {
  if (host_is_mapping() || buffer->size == 0) {
    void *data = buffer_stage(buffer, 0, buffer->size);
    return data && memcpy(data, elements, buffer_bytes(buffer));
  }
  Storage *storage = buffer_storage(buffer, true);
  device_counters.uploads++;
  return wrote(buffer, buffer->size, storage && transfer_up(storage, 0, buffer_bytes(buffer), elements));
}

bool buffer_fill(Buffer *buffer, const void *element) {
  Storage *storage = buffer_storage(buffer, true);
  size_t bytes = buffer_bytes(buffer);
  return wrote(buffer, buffer->size,
               storage && (!bytes || transfer_fill(storage, bytes, element, buffer->type->bytes)));
}

bool buffer_copy(Buffer *to, int64_t to_first, Buffer *from, int64_t from_first, int64_t count) {
  Storage *source = buffer_storage(from, false), *target = buffer_storage(to, true);
  if (!source || !target) return false;
  size_t bytes = (size_t)to->type->bytes;
  bool ok = !count ||
            transfer_copy(target, (size_t)to_first * bytes, source, (size_t)from_first * bytes, (size_t)count * bytes);
  return wrote(to, count, ok) && faults_pass(&to->taint, from->taint);
}

static void take_contents(Buffer *to, const Buffer *from) {
  to->version = ++last_version;
  to->storage = from->storage;
  to->taint = from->taint;
  to->host = from->host;
}

void buffer_swap(Buffer *a, Buffer *b) {
  Buffer old_a = *a;
  take_contents(a, b);
  take_contents(b, &old_a);
}
