// The words for a program's faults. They are counted by reference, since a fault may be fetched after its program has
// gone.
#pragma once

#include "base/arena.h"
#include "device/desc.h"

// What gh_check leaves for a message's placeholders.
typedef struct {
  int32_t words[8];
} FaultValues;

typedef struct {
  int references;
  Arena arena;
  const char *label;
  const char **texts; // the user's, then the library's
  int user_count, library_count;
  bool are_awaited; // by a run whose faults have not been fetched
} FaultMessages;

FaultMessages *fault_messages_create(const ProgramDesc *desc, const char *label);
// Takes NULL too.
void fault_messages_release(FaultMessages *messages);
// Makes the fault at this site the error.
void fault_describe(const FaultMessages *messages, int site, const FaultValues *values);
