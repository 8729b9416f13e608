// Typed, shaped arrays on the device, counted by reference.
#pragma once

#include <stddef.h>

#include "base/element.h"
#include "base/shape.h"

// Shaders count elements in 32 bits.
#define BUFFER_MAX_ELEMENTS INT32_MAX

typedef struct {
  size_t begin, end;
} ByteRange;

typedef struct Buffer {
  const ElementType *type;
  Shape shape;
  int64_t size;
  uint64_t version; // changes whenever the contents may have; no two buffers ever have the same

  // The rest belongs to the device layer.
  int references;
  struct Storage *storage; // NULL once discarded
  struct Taint *taint;
  struct HostView {
    char *data;           // the mapped storage on a software device, else a copy, touched only where it is needed
    ByteRange known;      // what has been fetched, and is still right
    ByteRange staged;     // what the device has yet to get
    bool staged_has_gaps; // of fetched values
    size_t trips;         // partial transfers since the device last used the buffer
  } host;
} Buffer;

// The contents are undefined. Memory is pooled, so a buffer made and released within one call is cheap scratch.
Buffer *buffer_create(const ElementType *type, Shape shape);
Buffer *buffer_retain(Buffer *buffer);
// Takes NULL too.
void buffer_release(Buffer *buffer);
// Frees the memory now, whoever still holds the buffer. Every later use fails.
void buffer_discard(Buffer *buffer);
// Fails if the buffer was discarded.
bool buffer_check(const Buffer *buffer);

static inline size_t buffer_bytes(const Buffer *buffer) { return (size_t)buffer->size * (size_t)buffer->type->bytes; }

// All elements, on the host; one transfer however often it is called, until the device writes the buffer. Fails with
// any pending fault, and if the buffer holds what a faulty run wrote. The pointer is good until the next call that
// takes this buffer.
const void *buffer_read(Buffer *buffer);
// The same for `count` elements from `first`. From a GPU it fetches little more than these, until so many have been
// asked for that the rest is cheaper.
const void *buffer_view(Buffer *buffer, int64_t first, int64_t count);
// Copies out such a view.
bool buffer_read_part(Buffer *buffer, int64_t first, int64_t count, void *elements);
// As buffer_read, but raises no fault.
const void *buffer_read_faulty(Buffer *buffer);
// Where to put new values for `count` elements from `first`. The caller writes every one of them;
// they reach the device, in one transfer, when it next uses the buffer.
void *buffer_stage(Buffer *buffer, int64_t first, int64_t count);
// Sends what is staged now.
bool buffer_flush(Buffer *buffer);

// Replaces every element, with no copy on the host.
bool buffer_write(Buffer *buffer, const void *elements);
bool buffer_fill(Buffer *buffer, const void *element);
// `to` and `from` are different buffers with elements of the same size.
bool buffer_copy(Buffer *to, int64_t to_first, Buffer *from, int64_t from_first, int64_t count);
// Trades the contents of two buffers of the same byte size, with no copy.
void buffer_swap(Buffer *a, Buffer *b);

// Call before programs overwrite all of a buffer through SLOT_WRITE, unless they read it too: no fault behind the
// old values is then laid on the new. Cell outputs, fills, copies and staging need no such call.
void buffer_clear_taint(Buffer *buffer);

// For the device layer: the storage, up to date and ready for the device to use.
struct Storage *buffer_storage(Buffer *buffer, bool writing);
