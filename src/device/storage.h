// Untyped device memory: GL buffer objects, reused through a pool, and their bindings.
#pragma once

#include <stddef.h>
#include <sys/queue.h>

#include "device/barrier.h"
#include "device/gl.h"

// The capacity is a multiple of the grain and has slack, so that the last few elements can be moved with full vectors.
enum { STORAGE_GRAIN = 64, STORAGE_SLACK = 128 };

typedef struct {
  GLuint texture;
  int unit;
  GLenum format;
  size_t offset, bytes;
} TextureView;

typedef struct Storage {
  GLuint name;
  size_t capacity;
  uint64_t lease, previous_lease; // each storage_acquire has a number from 1, by which a holder can tell its leavings
  Usage usage;
  TextureView *views; // one for each texture unit that it has been bound to
  int view_count;
  // While it is in the pool.
  TAILQ_ENTRY(Storage) by_age;
  LIST_ENTRY(Storage) on_shelf;
} Storage;

// Some bytes of a storage, and their place on the host.
typedef struct Download {
  Storage *storage;
  size_t offset, bytes;
  void *data;
} Download;

// The contents are undefined.
Storage *storage_acquire(size_t bytes);
void storage_release(Storage *storage);

// Binds it for one of the driver's own copies or maps, after any barrier that this needs. Returns the GL target.
GLenum storage_bind_for_driver(Storage *storage, bool writing);
void *storage_map(Storage *storage);
void storage_unmap(Storage *storage);

typedef struct {
  GLuint name;
  size_t offset, bytes;
} BlockBinding;

void storage_bind_block(Storage *storage, int unit, size_t offset, size_t bytes);
// To borrow a unit. No storage may be released between the two.
BlockBinding storage_bound_block(int unit);
void storage_restore_block(int unit, BlockBinding block);
bool storage_bind_texture(Storage *storage, int unit, GLenum format, size_t offset, size_t bytes);
