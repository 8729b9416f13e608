// gh_check(ok, site, values) returns `ok`, and reports a fault if it is false. The first of a dispatch is kept.
// Nothing here writes !ok: NVIDIA turns the negation of x < y into x >= y, which would let a NaN pass.
layout(std430, binding = 0) restrict buffer gh_faults {
  int gh_fault_sites[4096]; // for each dispatch since the host last looked: see device/fault.c
#if GH_STORES_AS_DOUBLES && !defined(GL_ES)
  dvec4 gh_fault_values[]; // one store instead of two
#else
  ivec4 gh_fault_values[];
#endif
};
uniform ivec2 gh_guard; // this dispatch's number, and a 2 that the compiler cannot see

void gh_record_fault(int site, ivec4 values, ivec4 more) {
  if (atomicCompSwap(gh_fault_sites[gh_guard.x], 0, site) == 0) {
#if GH_STORES_AS_DOUBLES && !defined(GL_ES)
    gh_fault_values[gh_guard.x] = dvec4(packDouble2x32(uvec2(values.xy)), packDouble2x32(uvec2(values.zw)),
                                        packDouble2x32(uvec2(more.xy)), packDouble2x32(uvec2(more.zw)));
#else
    gh_fault_values[2 * gh_guard.x] = values;
    gh_fault_values[2 * gh_guard.x + 1] = more;
#endif
  }
}

// Where an invocation runs many steps, a fault stops the writes of its own step only.
bool gh_step_failed = false;
void gh_next_step() { gh_step_failed = false; }

#if GH_DEFERS_FAULTS
// An invocation keeps its first fault in registers and records it once, at its end:
// llvmpipe pays for a memory access even in a branch that is not taken.
int gh_site = 0;
ivec4 gh_values = ivec4(0), gh_more_values = ivec4(0);

// Values are or-ed into zeros, so that the unused ones, which are 0, cost nothing in a loop.
bool gh_check(bool ok, int site, ivec4 values, ivec4 more) {
  bool first = (ok ? 1 : gh_site) == 0;
  gh_site = first ? site : gh_site;
  gh_values |= values & -int(first);
  gh_more_values |= more & -int(first);
#ifdef GH_MANY_STEPS
  gh_step_failed = ok ? gh_step_failed : true;
#endif
  return ok;
}
#ifdef GH_MANY_STEPS
bool gh_failed() { return gh_step_failed; }
#else
bool gh_failed() { return gh_site != 0; }
#endif

void gh_finish() {
#if GH_LOOPS
  // Once a driver has cut one loop short, it ends every later loop after one turn. Other faults may be its doing.
  int gh_turns = 0;
  for (int gh_turn = 0; gh_turn < gh_guard.y; gh_turn++) gh_turns += gh_turn + 1;
  if (gh_turns != 3) gh_site = 0x7FFFFF;
#endif
  if (gh_site != 0) gh_record_fault(gh_site, gh_values, gh_more_values);
}
#else
// A GPU skips a branch that no lane takes. The memory access keeps its compiler from turning this one into selects.
bool gh_check(bool ok, int site, ivec4 values, ivec4 more) {
  if (ok) {
  } else {
    if (!gh_step_failed) gh_record_fault(site, values, more);
    gh_step_failed = true;
  }
  return ok;
}
bool gh_failed() { return gh_step_failed; }
void gh_finish() {}
#endif

bool gh_check(bool ok, int site, ivec4 values) { return gh_check(ok, site, values, ivec4(0)); }
bool gh_check(bool ok, int site) { return gh_check(ok, site, ivec4(0)); }
