#include "device/storage.h"

#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/memory.h"
#include "device/device.h"

enum { POOL_ENTRIES = 64, POOL_FLOOR_BYTES = 256 << 20, STAGING_BYTES = 16 << 20 };

// Released storage, oldest first. Fresh memory costs a page fault every 4 KiB, more than most kernels do.
static Storage *pool[POOL_ENTRIES];
static int pool_count;
static size_t pool_bytes;

static struct {
  struct {
    GLuint name;
    size_t offset, bytes;
  } blocks[MAX_UNITS];
  GLuint textures[MAX_UNITS];
} bound;

static void destroy(Storage *storage) {
  for (int i = 0; i < storage->view_count; i++) glDeleteTextures(1, &storage->views[i].texture);
  free(storage->views);
  glDeleteBuffers(1, &storage->name);
  free(storage);
  memset(&bound, 0, sizeof bound); // GL hands the names out again
}

static Storage *take_from_pool(int position) {
  Storage *storage = pool[position];
  pool_count--;
  for (int i = position; i < pool_count; i++) pool[i] = pool[i + 1];
  pool_bytes -= storage->capacity;
  return storage;
}

static size_t capacity_for(size_t bytes) {
  size_t capacity = roundup(bytes + STORAGE_SLACK, STORAGE_GRAIN);
  // llvmpipe compiles a shader anew for each mix of texture sizes that are and are not powers of two.
  return (capacity & (capacity - 1)) == 0 ? capacity + STORAGE_GRAIN : capacity;
}

static Storage *allocate(size_t capacity) {
  if (device_counters.live_bytes + (int64_t)(pool_bytes + capacity) > device_info()->memory_bytes) {
    error_set("out of device memory for a buffer of %zu bytes", capacity);
    return NULL;
  }
  Storage *storage = memory_zeroed(sizeof *storage);
  if (!storage) return NULL;
  storage->capacity = capacity;
  gl_allocation_begin();
  glGenBuffers(1, &storage->name);
  glBindBuffer(GL_COPY_WRITE_BUFFER, storage->name);
  glBufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)capacity, NULL, GL_DYNAMIC_COPY);
  if (!gl_allocation_end("a buffer")) {
    destroy(storage);
    error_set("%s of %zu bytes", error_message(), capacity);
    return NULL;
  }
  device_counters.allocations++;
  return storage;
}

Storage *storage_acquire(size_t bytes) {
  size_t capacity = capacity_for(bytes);
  for (int i = pool_count - 1; i >= 0; i--) {
    if (pool[i]->capacity == capacity) return take_from_pool(i);
  }
  Storage *storage = allocate(capacity);
  if (storage || pool_count == 0) return storage;
  while (pool_count > 0) destroy(take_from_pool(0));
  return allocate(capacity);
}

void storage_release(Storage *storage) {
  size_t budget = MAX((size_t)POOL_FLOOR_BYTES, 2 * (size_t)device_counters.live_bytes);
  while (pool_count == POOL_ENTRIES || (pool_count > 0 && pool_bytes + storage->capacity > budget)) {
    destroy(take_from_pool(0));
  }
  if (storage->capacity > budget) {
    destroy(storage);
    return;
  }
  pool[pool_count++] = storage;
  pool_bytes += storage->capacity;
}

static GLenum bind_for_transfer(Storage *storage, bool writing) {
  GLenum target = writing ? GL_COPY_WRITE_BUFFER : GL_COPY_READ_BUFFER;
  barrier_before(&storage->usage, writing);
  glBindBuffer(target, storage->name);
  return target;
}

void storage_upload(Storage *storage, size_t offset, size_t bytes, const void *data) {
  device_counters.bytes_up += (int64_t)bytes;
  glBufferSubData(bind_for_transfer(storage, true), (GLintptr)offset, (GLsizeiptr)bytes, data);
}

bool storage_download(Storage *storage, size_t offset, size_t bytes, void *data) {
  GLenum source = bind_for_transfer(storage, false);
  device_counters.waits++;
  device_counters.bytes_down += (int64_t)bytes;
  if (device_tuning()->maps_buffers) {
    glGetBufferSubData(source, (GLintptr)offset, (GLsizeiptr)bytes, data);
    return gl_check("the work so far");
  }
  // A GPU's driver moves a buffer that is read directly into host memory, where kernels find it slow.
  static GLuint staging;
  static bool staging_ready;
  if (!staging) glGenBuffers(1, &staging);
  glBindBuffer(GL_COPY_WRITE_BUFFER, staging);
  if (!staging_ready) {
    gl_allocation_begin();
    glBufferData(GL_COPY_WRITE_BUFFER, STAGING_BYTES, NULL, GL_STREAM_READ);
    staging_ready = gl_allocation_end("a readback");
    if (!staging_ready) return false;
  }
  for (size_t done = 0; done < bytes; done += STAGING_BYTES) {
    GLsizeiptr part = (GLsizeiptr)MIN(bytes - done, (size_t)STAGING_BYTES);
    glCopyBufferSubData(source, GL_COPY_WRITE_BUFFER, (GLintptr)(offset + done), 0, part);
    glGetBufferSubData(GL_COPY_WRITE_BUFFER, 0, part, (char *)data + done);
  }
  return gl_check("the work so far");
}

void storage_copy(Storage *to, size_t to_offset, Storage *from, size_t from_offset, size_t bytes) {
  GLenum source = bind_for_transfer(from, false), target = bind_for_transfer(to, true);
  glCopyBufferSubData(source, target, (GLintptr)from_offset, (GLintptr)to_offset, (GLsizeiptr)bytes);
}

void storage_fill(Storage *storage, size_t bytes, const void *pattern, int pattern_bytes) {
  // One repeated byte, as in zeros, is a memset to the driver.
  bool uniform = memcmp(pattern, (const char *)pattern + 1, (size_t)pattern_bytes - 1) == 0;
  size_t filled = uniform || pattern_bytes == 4 ? bytes : (size_t)pattern_bytes;
  if (uniform || pattern_bytes == 4) {
    glClearBufferSubData(bind_for_transfer(storage, true), uniform ? GL_R8UI : GL_R32UI, 0, (GLsizeiptr)bytes,
                         GL_RED_INTEGER, uniform ? GL_UNSIGNED_BYTE : GL_UNSIGNED_INT, pattern);
  } else {
    storage_upload(storage, 0, filled, pattern);
  }
  for (size_t part; filled < bytes; filled += part) {
    part = MIN(MIN(filled, bytes - filled), 8192 * (size_t)pattern_bytes);
    storage_copy(storage, filled, storage, 0, part);
  }
}

void *storage_map(Storage *storage) {
  void *data = glMapBufferRange(bind_for_transfer(storage, true), 0, (GLsizeiptr)storage->capacity,
                                GL_MAP_READ_BIT | GL_MAP_WRITE_BIT);
  bool clean = gl_check("the work so far");
  if (clean && !data) error_set("the driver could not map a buffer");
  if (!clean && data) storage_unmap(storage);
  return clean ? data : NULL;
}

void storage_unmap(Storage *storage) {
  glBindBuffer(GL_COPY_WRITE_BUFFER, storage->name);
  glUnmapBuffer(GL_COPY_WRITE_BUFFER);
}

void storage_bind_block(Storage *storage, int unit, size_t offset, size_t bytes) {
  if (bound.blocks[unit].name == storage->name && bound.blocks[unit].offset == offset &&
      bound.blocks[unit].bytes == bytes) {
    return;
  }
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, unit, storage->name, (GLintptr)offset, (GLsizeiptr)bytes);
  bound.blocks[unit].name = storage->name;
  bound.blocks[unit].offset = offset;
  bound.blocks[unit].bytes = bytes;
}

// A view belongs to one unit, since one program may see the same storage in several formats or ranges.
static TextureView *view_for_unit(Storage *storage, int unit) {
  for (int i = 0; i < storage->view_count; i++) {
    if (storage->views[i].unit == unit) return &storage->views[i];
  }
  TextureView *views = memory_resize(storage->views, (storage->view_count + 1) * sizeof *views);
  if (!views) return NULL;
  storage->views = views;
  TextureView *view = &views[storage->view_count++];
  *view = (TextureView){.unit = unit};
  glGenTextures(1, &view->texture);
  return view;
}

bool storage_bind_texture(Storage *storage, int unit, GLenum format, size_t offset, size_t bytes) {
  TextureView *view = view_for_unit(storage, unit);
  if (!view) return false;
  bool fits = view->format == format && view->offset == offset && view->bytes == bytes;
  if (fits && bound.textures[unit] == view->texture) return true;
  glActiveTexture(GL_TEXTURE0 + unit);
  glBindTexture(GL_TEXTURE_BUFFER, view->texture);
  bound.textures[unit] = view->texture;
  if (!fits) glTexBufferRange(GL_TEXTURE_BUFFER, format, storage->name, (GLintptr)offset, (GLsizeiptr)bytes);
  *view = (TextureView){view->texture, unit, format, offset, bytes};
  return true;
}
