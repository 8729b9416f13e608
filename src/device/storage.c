#include "device/storage.h"

#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/memory.h"
#include "device/info.h"

enum { POOL_BLOCKS = 2 * BUFFER_POOLED_COUNT, POOL_FLOOR_BYTES = 256 << 20, SHELF_COUNT = 251 };
// Capacities are rounded up by a sixteenth at most, so that buffers of nearly one size can take each other's place.
enum { STEPS_PER_DOUBLING = 16, LARGEST_STEP = 16 << 20 };

// Released storage. Fresh memory costs more than most kernels do: milliseconds for each 100 MB, even on a GPU.
static struct {
  TAILQ_HEAD(, Storage) by_age;              // oldest first
  LIST_HEAD(, Storage) shelves[SHELF_COUNT]; // by a hash of the capacity, newest first
  int count;
  size_t bytes, bytes_in_use, most_in_use;
  size_t given_back, missed; // bytes returned to the driver, and those of them that had to be fetched again
} pool = {.by_age = TAILQ_HEAD_INITIALIZER(pool.by_age)};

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

static Storage *take_from_pool(Storage *storage) {
  TAILQ_REMOVE(&pool.by_age, storage, by_age);
  LIST_REMOVE(storage, on_shelf);
  pool.count--;
  pool.bytes -= storage->capacity;
  return storage;
}

static void shrink_pool(size_t most_bytes) {
  while (pool.bytes > most_bytes || pool.count > POOL_BLOCKS) {
    Storage *oldest = take_from_pool(TAILQ_FIRST(&pool.by_age));
    pool.given_back += oldest->capacity;
    destroy(oldest);
  }
}

// A large buffer that was needed once goes back to the driver. A script that keeps asking for such memory again gets
// to keep it, up to the most that it has had in use.
static size_t pool_budget(void) {
  size_t earned = MIN(pool.missed, pool.most_in_use - pool.bytes_in_use);
  return MAX(POOL_FLOOR_BYTES + earned, 2 * pool.bytes_in_use);
}

static size_t capacity_for(size_t bytes) {
  size_t step = STORAGE_GRAIN;
  while (step < LARGEST_STEP && 2 * step * STEPS_PER_DOUBLING <= bytes) step *= 2;
  if ((int64_t)roundup(bytes, step) > device_info()->buffer_bytes) step = STORAGE_GRAIN;
  size_t capacity = roundup(bytes, step) + STORAGE_SLACK;
  // llvmpipe compiles a shader anew for each mix of texture sizes that are and are not powers of two.
  return (capacity & (capacity - 1)) == 0 ? capacity + STORAGE_GRAIN : capacity;
}

static Storage *allocate(size_t capacity) {
  if ((int64_t)(pool.bytes_in_use + pool.bytes + capacity) > device_info()->memory_bytes) {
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

static Storage *find_or_allocate(size_t capacity) {
  Storage *storage;
  LIST_FOREACH(storage, &pool.shelves[capacity % SHELF_COUNT], on_shelf) {
    if (storage->capacity == capacity) return take_from_pool(storage);
  }
  size_t again = MIN(capacity, pool.given_back);
  pool.given_back -= again;
  pool.missed += again;
  storage = allocate(capacity);
  if (storage) return storage;
  shrink_pool(0);
  glFinish(); // a driver frees memory only once the work that uses it is done
  return allocate(capacity);
}

Storage *storage_acquire(size_t bytes) {
  Storage *storage = find_or_allocate(capacity_for(bytes));
  if (!storage) return NULL;
  static uint64_t leases;
  storage->previous_lease = storage->lease;
  storage->lease = ++leases;
  pool.bytes_in_use += storage->capacity;
  pool.most_in_use = MAX(pool.most_in_use, pool.bytes_in_use);
  return storage;
}

void storage_release(Storage *storage) {
  TAILQ_INSERT_TAIL(&pool.by_age, storage, by_age);
  LIST_INSERT_HEAD(&pool.shelves[storage->capacity % SHELF_COUNT], storage, on_shelf);
  pool.count++;
  pool.bytes += storage->capacity;
  pool.bytes_in_use -= storage->capacity;
  shrink_pool(pool_budget());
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
