#include "device/storage.h"

#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/memory.h"
#include "device/device.h"

enum { POOL_ENTRIES = 64, POOL_FLOOR_BYTES = 256 << 20 };

// Released storage, oldest first. Fresh memory costs a page fault every 4 KiB, more than most kernels do.
static Storage *pool[POOL_ENTRIES];
static int pool_count;
static size_t pool_bytes;

static struct {
  BlockBinding blocks[MAX_UNITS];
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

GLenum storage_bind_for_driver(Storage *storage, bool writing) {
  GLenum target = writing ? GL_COPY_WRITE_BUFFER : GL_COPY_READ_BUFFER;
  barrier_before(&storage->usage, writing);
  glBindBuffer(target, storage->name);
  return target;
}

void *storage_map(Storage *storage) {
  void *data = glMapBufferRange(storage_bind_for_driver(storage, true), 0, (GLsizeiptr)storage->capacity,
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

static void bind_block(int unit, BlockBinding block) {
  const BlockBinding *old = &bound.blocks[unit];
  if (old->name == block.name && old->offset == block.offset && old->bytes == block.bytes) return;
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, unit, block.name, (GLintptr)block.offset, (GLsizeiptr)block.bytes);
  bound.blocks[unit] = block;
}

void storage_bind_block(Storage *storage, int unit, size_t offset, size_t bytes) {
  bind_block(unit, (BlockBinding){storage->name, offset, bytes});
}

BlockBinding storage_bound_block(int unit) { return bound.blocks[unit]; }

void storage_restore_block(int unit, BlockBinding block) {
  if (block.name) bind_block(unit, block);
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
