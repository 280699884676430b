#include "surroundings.h"

#include <warpfold_mpi.h>

/* For two ranks. */
int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    begin();
    void *memory = ON_DEVICE(int32_t, 3 - rank, 1 - rank);
    const wf_iter *keys = wf_array(s, memory, WF_I32, 2);
#include "1.c"
    EXPECT(memory, int32_t, 2 * rank, 2 * rank + 1);
    MPI_Finalize();
}
