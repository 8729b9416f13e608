#include "device/staging.h"

#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "device/info.h"
#include "device/mover.h"

enum { BAY_COUNT = 4, BAY_BYTES = 2 << 20 };

// Room for one part, made at first use.
typedef struct {
  Storage storage;
  char *mapped; // for good, where the driver allows that
  GLsync fence; // follows the device's last use
  // A download's part that is on its way, and its place on the host.
  size_t bytes;
  void *destination;
} Bay;

// `access` is GL_MAP_READ_BIT or GL_MAP_WRITE_BIT, here and below.
static bool make_bay(Bay *bay, GLbitfield access) {
  if (bay->storage.name) return true;
  bool persists = device_info()->persistent_mapping;
  gl_allocation_begin();
  glGenBuffers(1, &bay->storage.name);
  glBindBuffer(GL_COPY_WRITE_BUFFER, bay->storage.name);
  if (persists) {
    access |= MAP_PERSISTENT_BIT | MAP_COHERENT_BIT;
    gl_buffer_storage(GL_COPY_WRITE_BUFFER, BAY_BYTES, NULL, access | CLIENT_STORAGE_BIT);
    bay->mapped = glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, BAY_BYTES, access);
  } else {
    glBufferData(GL_COPY_WRITE_BUFFER, BAY_BYTES, NULL, access == GL_MAP_READ_BIT ? GL_STREAM_READ : GL_STREAM_DRAW);
  }
  if (gl_allocation_end("a transfer") && (!persists || bay->mapped || fail("the driver could not map a buffer"))) {
    bay->storage.capacity = BAY_BYTES;
    return true;
  }
  glDeleteBuffers(1, &bay->storage.name);
  *bay = (Bay){0};
  return false;
}

static void *open_bay(const Bay *bay, size_t offset, size_t bytes, GLbitfield access) {
  if (bay->mapped) return bay->mapped + offset;
  if (access == GL_MAP_WRITE_BIT) access |= GL_MAP_UNSYNCHRONIZED_BIT;
  gl_allocation_begin();
  glBindBuffer(GL_COPY_WRITE_BUFFER, bay->storage.name);
  void *data = glMapBufferRange(GL_COPY_WRITE_BUFFER, (GLintptr)offset, (GLsizeiptr)bytes, access);
  if (gl_allocation_end("a transfer") && !data) error_set("the driver could not map a buffer");
  return data;
}

static void close_bay(const Bay *bay) {
  if (!bay->mapped) glUnmapBuffer(GL_COPY_WRITE_BUFFER);
}

static void place_fence(Bay *bay) {
  glDeleteSync(bay->fence);
  bay->fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
}

// Fails if the work before the fence did, or the device was reset.
static bool await_fence(Bay *bay) {
  GLenum state = GL_TIMEOUT_EXPIRED;
  while (state == GL_TIMEOUT_EXPIRED) {
    state = bay->fence ? glClientWaitSync(bay->fence, GL_SYNC_FLUSH_COMMANDS_BIT, 1000000000) : GL_WAIT_FAILED;
    if (state == GL_WAIT_FAILED) glFinish();
    if (!gl_check("the work so far")) return false;
  }
  return true;
}

bool staging_upload(Storage *storage, size_t offset, size_t bytes, const void *data) {
  // Small uploads share a bay, so thousands can be queued before one has to wait for the device.
  static Bay bays[BAY_COUNT];
  static int current;
  static size_t used;
  for (size_t done = 0, part; done < bytes; done += part) {
    part = MIN(bytes - done, (size_t)BAY_BYTES);
    if (used + part > BAY_BYTES) {
      place_fence(&bays[current]);
      glFlush();
      int next = (current + 1) % BAY_COUNT;
      if (bays[next].storage.name && !await_fence(&bays[next])) return false;
      current = next;
      used = 0;
    }
    Bay *bay = &bays[current];
    void *place = make_bay(bay, GL_MAP_WRITE_BIT) ? open_bay(bay, used, part, GL_MAP_WRITE_BIT) : NULL;
    if (!place) return false;
    memcpy(place, (const char *)data + done, part);
    close_bay(bay);
    if (!mover_copy(storage, offset + done, &bay->storage, used, part)) return false;
    // A part shares no cache line with one that the device may have read already.
    used += roundup(part, 256);
  }
  return true;
}

static bool send_part(Bay *bay, const Download *download, size_t done) {
  if (!make_bay(bay, GL_MAP_READ_BIT)) return false;
  bay->bytes = MIN(download->bytes - done, (size_t)BAY_BYTES);
  bay->destination = (char *)download->data + done;
  if (!mover_copy(&bay->storage, 0, download->storage, download->offset + done, bay->bytes)) return false;
  glMemoryBarrier(bay->mapped ? CLIENT_MAPPED_BUFFER_BARRIER_BIT : GL_BUFFER_UPDATE_BARRIER_BIT);
  place_fence(bay);
  return true;
}

static bool receive_part(Bay *bay) {
  const void *part = await_fence(bay) ? open_bay(bay, 0, bay->bytes, GL_MAP_READ_BIT) : NULL;
  if (!part) return false;
  memcpy(bay->destination, part, bay->bytes);
  close_bay(bay);
  return true;
}

bool staging_download(const Download *downloads, int count) {
  static Bay bays[BAY_COUNT];
  int64_t sent = 0, received = 0;
  for (const Download *download = downloads; download < downloads + count; download++) {
    for (size_t done = 0; done < download->bytes; done += BAY_BYTES) {
      if (sent - received == BAY_COUNT && !receive_part(&bays[received++ % BAY_COUNT])) return false;
      if (!send_part(&bays[sent++ % BAY_COUNT], download, done)) return false;
      if (sent > BAY_COUNT) glFlush(); // the next wait is for an older fence, and would not send this part
    }
  }
  while (received < sent) {
    if (!receive_part(&bays[received++ % BAY_COUNT])) return false;
  }
  return true;
}
