// Faults inside programs: recorded on the device, one for each dispatch, and fetched when data next comes back. The
// first is raised then, once, and each stays with what its run wrote (taint.h).
#pragma once

#include "device/fault_messages.h"
#include "device/taint.h"

struct Download;

// Counts the fetches, and the taints passed by hand. Runs on the two sides of one cannot share a record.
extern uint64_t faults_interruptions;

// Call before a run's taints are joined: it fetches the faults if too many are awaited.
bool faults_make_room(void);
// Gives a run a record, and makes *taint the run's own. Returns the record's number, or -1.
int faults_add_run(FaultMessages *messages, Taint **taint);
void faults_bind(int unit);
// As taint_join, for data that is copied.
bool faults_pass(Taint **to, Taint *from);

// Whether a program that can fault has run since faults were last fetched.
bool faults_are_awaited(void);
// Fetches the faults, and raises none. `data`, unless NULL, comes back in the same wait.
bool faults_fetch(const struct Download *data);
// Fails with the first fault since the last report. Costs nothing if no program that can fault has run.
bool faults_collect(void);
// As faults_collect, and then fails if data with this taint came from a faulty run.
bool faults_check(const Taint *taint);
