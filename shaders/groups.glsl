// Where an invocation of a compute program stands. A large grid takes several dispatches.
uniform ivec4 gh_range;
#define gh_first_cell gh_range.x
#ifdef GH_CROSSES_RANGES
int gh_cell_high = 0; // for gh_visit to set
#else
#define gh_cell_high gh_range.y
#endif
#define gh_cell_count gh_range.z
#ifdef GH_AS_VERTICES
#define gh_group int(uint(gl_VertexID) / uint(GH_GROUP_SIZE))
#define gh_local int(uint(gl_VertexID) % uint(GH_GROUP_SIZE))
#else
#define gh_group (gh_range.w + int(gl_WorkGroupID.x))
#ifdef GH_LOOPING_LANES
// A few real invocations stand for each of the group's in turn, up to the one called `end`.
layout(local_size_x = GH_LOOPING_LANES) in;
int gh_local = int(gl_LocalInvocationID.x);
#define GH_LOCALS(end) min(end - gh_group * GH_GROUP_SIZE, GH_GROUP_SIZE)
#define GH_UP_TO(locals) for (int gh_locals = locals; gh_local < gh_locals; gh_local += GH_LOOPING_LANES)
#define GH_INVOKE(end, call) GH_UP_TO(GH_LOCALS(end)) { gh_next_step(); call; }
#else
layout(local_size_x = GH_GROUP_SIZE) in;
#define gh_local int(gl_LocalInvocationID.x)
#endif
#endif
#ifndef GH_INVOKE
#define GH_INVOKE(end, call) if (gh_invocation < end) call;
#endif
// For flow that the whole group takes. What was stored in shared memory before it can be loaded after it.
#define gh_barrier() { memoryBarrierShared(); barrier(); }
#define gh_invocation (gh_group * GH_GROUP_SIZE + gh_local)
#ifdef GH_CELL_WIDTH
#define gh_step_count ((gh_cell_count + GH_CELL_WIDTH - 1) / GH_CELL_WIDTH)
int gh_step_cell; // the first of the running four cells, or the only one
#define gh_step_last (gh_step_cell + min(GH_CELL_WIDTH, 4) - 1)
#define gh_place_in_four(cell) (GH_CELL_WIDTH == 1 ? cell & 3 : cell - gh_step_cell) // a constant, if it can be
// load(position), which for the step's cells k from `first` to `last` is known to be at base + k + offset.
// The base is a multiple of four, and all else is constant once the step is written out.
#define gh_neighbour(load, load_quad, position, base, offset, first, last) \
  (GH_CELL_WIDTH > 1 && cell - gh_step_cell >= first && cell - gh_step_cell <= last \
    ? load_quad(((base) + ((cell - gh_step_cell + offset) & ~3)) >> 2)[(cell - gh_step_cell + offset) & 3] \
    : load(position))
void gh_step(int step);
#endif
