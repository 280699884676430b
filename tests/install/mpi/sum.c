/* Each rank adds a thousand numbers of its own, and must get the sum of all. */
#include <warpfold_mpi.h>

#include <inttypes.h>
#include <stdio.h>

enum { ITEMS_EACH = 1000 };

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int64_t first = rank * ITEMS_EACH, n = ranks * ITEMS_EACH, total = 0;
    wf_scope *s = wf_scope_new();
    const wf_reduce_args sum = {WF_REDUCE, .in = wf_take(s, wf_counting(s, WF_I64, &first, NULL), ITEMS_EACH),
                                .out = wf_array(s, &total, WF_I64, 1),
                                .op =
                                    wf_binary(s, WF_I64, "add", "int64_t add(int64_t a, int64_t b) { return a + b; }")};
    wf_context *context = NULL;
    wf_mpi *mpi = NULL;
    if (wf_context_open("cpu", &context) || wf_mpi_open(context, MPI_COMM_WORLD, &mpi) || wf_mpi_reduce(mpi, &sum))
        fprintf(stderr, "%s\n", wf_last_error());
    else
        printf("sum %" PRId64 " on rank %d of %d\n", total, rank, ranks);

    wf_mpi_close(mpi);
    wf_context_close(context);
    wf_scope_free(s);
    MPI_Finalize();
    return total != n * (n - 1) / 2;
}
