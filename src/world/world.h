// The processes that a launcher started together, and how they stay in step. Ranks count from 0, but from 1 in
// messages.
//
// No data moves until all have agreed on what they are doing, so a mistake is an error in each and never a hang.
// Whatever can fail in one process alone therefore comes before an agreement, or after the call's last message.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "world/transport.h"

enum { WORLD_SMALL_BYTES = 1024 };

typedef struct {
  int rank, size;
  int64_t agreements, messages, bytes_sent;
} World;

// A world of one, until world_join.
extern World world;

// Loads the transport from this file, meets the other processes and opens the device. At exit the process waits for
// the others, or ends them all if it has failed.
bool world_join(const char *path, const char *where);

// Of `count` items, those from `first` up to, but not including, `end`.
typedef struct {
  int64_t first, end;
} Share;

// Shares differ by one item at most, and the first are the longer.
Share world_share(int64_t count, int rank);

// Starts a call that every process makes; do it before anything that can fail. `where` is the user's line.
void world_begin(const char *title, const char *where);
// Waits for the others. Fails in all unless they are in the same call and describe it in the same words.
bool world_agree(const char *format, ...) PRINTF_LIKE(1);
// The same, and sets `flag` if any process has it set.
bool world_agree_on_flag(bool *flag, const char *format, ...) PRINTF_LIKE(2);

// These need an agreement first, and more than one process. Messages of any length go in pieces.
// Every process's `part`, of up to WORLD_SMALL_BYTES, in order. The result is good until the next call.
const void *world_collect(const void *part, size_t bytes);
void world_broadcast_bytes(void *data, size_t bytes, int root);
// Sends and receives at once. Either rank may be TRANSPORT_NOBODY.
void world_pass(const void *sent, size_t sent_bytes, int to, void *received, size_t received_bytes, int from);
