// gpuhost-mpi.so: the only code that is linked to MPI.
#include <mpi.h>
#include <sched.h>
#include <sys/param.h>
#include <time.h>

#include "world/transport.h"

static void start(int *rank, int *size) {
  int provided; // a driver has threads of its own, but they never call MPI
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  MPI_Comm_size(MPI_COMM_WORLD, size);
}

// MPI's own wait spins, on a core that another process's renderer may need. Each nap is a hundredth of the wait so far,
// so it adds little to a short wait, and a long one costs almost nothing.
static void await(MPI_Request request) {
  const double eager_seconds = 2e-3, longest_nap = 2e-3, began = MPI_Wtime();
  for (int is_done; MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE), !is_done;) {
    double waited = MPI_Wtime() - began;
    if (waited < eager_seconds) {
      sched_yield();
    } else {
      nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * MIN(waited / 100, longest_nap))}, NULL);
    }
  }
}

static void greatest(int64_t *numbers, int count) {
  MPI_Request request;
  MPI_Iallreduce(MPI_IN_PLACE, numbers, count, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD, &request);
  await(request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void collect(void *parts, int bytes_each) {
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, parts, bytes_each, MPI_BYTE, MPI_COMM_WORLD);
}

static void broadcast(void *data, int bytes, int root) { MPI_Bcast(data, bytes, MPI_BYTE, root, MPI_COMM_WORLD); }

static int peer(int rank) { return rank == TRANSPORT_NOBODY ? MPI_PROC_NULL : rank; }

static void pass(const void *sent, int sent_bytes, int to, void *received, int received_bytes, int from) {
  MPI_Sendrecv(sent, sent_bytes, MPI_BYTE, peer(to), 0, received, received_bytes, MPI_BYTE, peer(from), 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void finish(void) { MPI_Finalize(); }

static void abort_all(int status) { MPI_Abort(MPI_COMM_WORLD, status); }

const Transport gpuhost_transport = {start, greatest, collect, broadcast, pass, finish, abort_all};
