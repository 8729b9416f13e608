// The threads on which llvmpipe runs compute shaders.
#pragma once

// Call it before each use of them. In a virtual machine Linux tends to wake them all on one processor, and a run of a
// few milliseconds is over before it moves any. So each gets processors of its own, for as long as other programs leave
// those idle: beside a busy one, a thread that cannot move holds up the rest.
void workers_place(void);
