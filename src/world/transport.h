// All that gpuhost asks of MPI. mpi.c is built as a library of its own, which is loaded only under a launcher.
// Ranks count from 0. A failure of MPI's ends every process.
#pragma once

#include <stdint.h>

enum { TRANSPORT_NOBODY = -1 };

typedef struct {
  void (*start)(int *rank, int *size);
  // Replaces each number by the greatest that any process has there. It leaves the core to others while it waits.
  void (*greatest)(int64_t *numbers, int count);
  // `parts` has room for every process's, and holds this one's in its place.
  void (*collect)(void *parts, int bytes_each);
  void (*broadcast)(void *data, int bytes, int root);
  // Sends and receives at once. Either rank may be TRANSPORT_NOBODY.
  void (*pass)(const void *sent, int sent_bytes, int to, void *received, int received_bytes, int from);
  void (*finish)(void);
  void (*abort)(int status);
} Transport;

__attribute__((visibility("default"))) extern const Transport gpuhost_transport;
