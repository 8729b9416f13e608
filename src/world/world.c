#include "world/world.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "device/device.h"
#include "platform/launcher.h"

// MPI counts bytes in an int.
enum { MOST_PIECE_BYTES = 1 << 30 };
enum { JOIN_SECONDS = 60 };

// What a process is doing. Calls are numbered, so one that failed in some process is not paired with its next.
typedef struct {
  int64_t call;
  char where[96], what[512];
} Intent;

static const int64_t LEAVING = INT64_MAX;

World world = {.size = 1};

static const Transport *transport;
static Intent intent;
static const char *call_title;
static char *small_parts;
static size_t piece_bytes;

Share world_share(int64_t count, int rank) {
  int64_t each = count / world.size, rest = count % world.size, first = rank * each + MIN(rank, rest);
  return (Share){first, first + each + (rank < rest)};
}

static void count_message(size_t bytes) {
  world.messages++;
  world.bytes_sent += (int64_t)bytes;
}

const void *world_collect(const void *part, size_t bytes) {
  memcpy(small_parts + (size_t)world.rank * bytes, part, bytes);
  transport->collect(small_parts, (int)bytes);
  count_message(bytes);
  return small_parts;
}

void world_broadcast_bytes(void *data, size_t bytes, int root) {
  for (size_t done = 0, piece; done < bytes; done += piece) {
    piece = MIN(bytes - done, piece_bytes);
    transport->broadcast((char *)data + done, (int)piece, root);
    if (root == world.rank) count_message(piece);
  }
}

void world_pass(const void *sent, size_t sent_bytes, int to, void *received, size_t received_bytes, int from) {
  if (to == TRANSPORT_NOBODY) sent_bytes = 0;
  if (from == TRANSPORT_NOBODY) received_bytes = 0;
  for (size_t done = 0; done < MAX(sent_bytes, received_bytes); done += piece_bytes) {
    size_t gone = MIN(done, sent_bytes), come = MIN(done, received_bytes);
    size_t out = MIN(sent_bytes - gone, piece_bytes), in = MIN(received_bytes - come, piece_bytes);
    transport->pass((const char *)sent + gone, (int)out, out ? to : TRANSPORT_NOBODY, (char *)received + come, (int)in,
                    in ? from : TRANSPORT_NOBODY);
    if (out) count_message(out);
  }
}

void world_begin(const char *title, const char *where) {
  call_title = title;
  intent.call++;
  snprintf(intent.where, sizeof intent.where, "%s", where);
}

static bool explain(const Intent *all, int64_t last_call) {
  int other = 0;
  if (intent.call < last_call) {
    while (all[other].call != last_call) other++;
    if (last_call == LEAVING)
      return fail("%s needs every process, and rank %d has ended its script", call_title, other + 1);
    return fail("%s failed in rank %d, which has gone on to %s", call_title, other + 1, all[other].where);
  }
  while (other < world.size - 1 && strcmp(all[other].what, all[0].what) == 0) other++;
  return fail("the processes differ: rank 1 calls %s at %s, and rank %d calls %s at %s", all[0].what, all[0].where,
              other + 1, all[other].what, all[other].where);
}

// A process that is ahead stays here, while those behind it fail call by call until they have caught up.
static bool meet(bool *flag) {
  _Static_assert(sizeof intent <= WORLD_SMALL_BYTES, "an intent is a small part");
  // The greatest complement is that of the least number.
  enum { CALL, NOT_CALL, HASH, NOT_HASH, FLAG, COUNT };
  for (int64_t hash = (int64_t)hash_bytes(0, intent.what, strlen(intent.what));;) {
    int64_t most[COUNT] = {intent.call, ~intent.call, hash, ~hash, *flag};
    transport->greatest(most, COUNT);
    world.agreements++;
    bool are_level = most[CALL] == ~most[NOT_CALL];
    if (are_level && most[HASH] == ~most[NOT_HASH]) {
      *flag = most[FLAG];
      return true;
    }
    const Intent *all = world_collect(&intent, sizeof intent);
    if (are_level || intent.call < most[CALL]) return explain(all, most[CALL]);
  }
}

static bool agree(bool *flag, const char *format, va_list arguments) {
  if (world.size == 1) return true;
  size_t length = (size_t)snprintf(intent.what, sizeof intent.what, "%s ", call_title);
  vsnprintf(intent.what + length, sizeof intent.what - length, format, arguments);
  return meet(flag);
}

bool world_agree(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  bool ok = agree(&(bool){false}, format, arguments);
  va_end(arguments);
  return ok;
}

bool world_agree_on_flag(bool *flag, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  bool ok = agree(flag, format, arguments);
  va_end(arguments);
  return ok;
}

static void end_all(int status) {
  fflush(NULL);
  fprintf(stderr, "gpuhost: rank %d of %d has failed, which ends them all\n", world.rank + 1, world.size);
  transport->abort(status);
}

static void leave(int status, void *unused) {
  (void)unused;
  if (status != 0) end_all(status);
  fflush(NULL);
  if (!device_sync()) {
    fprintf(stderr, "gpuhost: rank %d: %s\n", world.rank + 1, error_message());
    end_all(EXIT_FAILURE);
  }
  intent = (Intent){.call = LEAVING};
  meet(&(bool){false});
  transport->finish();
}

static int64_t setting(const char *name, int64_t fallback) {
  const char *text = getenv(name);
  int64_t value = text ? strtoll(text, NULL, 10) : 0;
  return value > 0 ? value : fallback;
}

static void give_up(union sigval unused) {
  (void)unused;
  fprintf(stderr,
          "gpuhost: %s: not every process has come to require gpuhost.mpi. Do that first in the script, or allow more "
          "time with GPUHOST_JOIN_SECONDS\n",
          intent.where);
  _exit(EXIT_FAILURE);
}

// MPI would wait for ever for a process that has ended without starting it.
static bool start_in_time(const Transport *loaded) {
  timer_t timer;
  if (timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = give_up},
                   &timer) != 0)
    return fail("gpuhost.mpi could not make a timer: %s", strerror(errno));
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = setting("GPUHOST_JOIN_SECONDS", JOIN_SECONDS)}, NULL);
  loaded->start(&world.rank, &world.size);
  timer_delete(timer);
  return true;
}

// Tests lower the limit, to go past it with small buffers.
static size_t agree_on_piece(void) {
  int64_t wanted = setting("GPUHOST_MESSAGE_BYTES", MOST_PIECE_BYTES), negated = -MIN(wanted, MOST_PIECE_BYTES);
  transport->greatest(&negated, 1);
  return (size_t)-negated;
}

bool world_join(const char *path, const char *where) {
  if (transport) return true;
  world_begin("require", where);
  // MPI's plug-ins look for its symbols among the global ones.
  void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  const Transport *loaded = library ? dlsym(library, "gpuhost_transport") : NULL;
  if (!loaded) return fail("gpuhost.mpi could not load MPI: %s", dlerror());
  // The device's handler of exit has to come first, so that it runs after ours.
  if (!device_open() || !start_in_time(loaded)) return false;
  transport = loaded;
  small_parts = memory_zeroed((size_t)world.size * WORLD_SMALL_BYTES);
  bool is_cut_off = world.size == 1 && launcher_size() > 1;
  if (is_cut_off) {
    error_set("the launcher started %d processes, and MPI sees only this one: use the mpirun of the MPI that gpuhost "
              "was built with, or srun --mpi=pmix",
              launcher_size());
  }
  if (!small_parts || is_cut_off) {
    fprintf(stderr, "gpuhost: %s\n", error_message());
    transport->abort(EXIT_FAILURE);
  }
  piece_bytes = agree_on_piece();
  on_exit(leave, NULL);
  return true;
}
