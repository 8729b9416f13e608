// Faults inside programs: recorded on the device, one for each dispatch, and fetched when data next comes back. The
// first is raised then, once, and each stays with what its run wrote (taint.h).
#pragma once

#include "device/draw.h"
#include "device/taint.h"

struct Download;

// Call before each dispatch or draw: what the program writes takes on the taint of all that is bound to it.
bool faults_expect(Program *program);
// Call next if the program can fault, once its buffers are bound.
void faults_bind(int unit);
// Call before a run that overwrites its cell outputs whole.
void faults_forget_outputs(const Program *program);
// Call after a draw, for its indices, its command and its targets.
bool faults_note_draw(const Draw *draw);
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
