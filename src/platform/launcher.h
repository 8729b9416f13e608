// What mpirun or a scheduler has told this process through its environment. It needs no MPI.
#pragma once

// How many processes were started together: 1 for one that runs alone, and 0 if a launcher does not say.
int launcher_size(void);
// This one's place among those on its machine, from 0; -1 if no launcher says.
int launcher_place(void);
