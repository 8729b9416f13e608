// Which runs some data was computed from, so that a fault found later can be laid on all that it spoiled and nothing
// else. Runs are queued, so a taint is at first only a doubt; settling turns it into a fault, or into nothing.
// Taints are shared and counted by reference. NULL is clean.
#pragma once

#include <stdbool.h>

typedef struct Taint Taint;

// Makes *taint, which is that of a run's inputs, the run's own. It lasts until taints_settle without being held.
bool taint_add_run(Taint **taint);
// Makes *taint depend on `other` too.
bool taint_join(Taint **taint, Taint *other);
// Holds `other`, and lets go of what was there.
void taint_assign(Taint **taint, Taint *other);

int taints_unsettled(void);
// Says that a run met the fault that is now the error. Call it before taints_settle.
void taint_blame(Taint *run);
// Every run that has not been blamed was clean.
void taints_settle(void);

// Of a settled taint: fails with the earliest fault that the data depends on.
bool taint_check(const Taint *taint);
