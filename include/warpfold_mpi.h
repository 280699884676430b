/* Warpfold across the ranks of an MPI communicator (docs/mpi.md). Link with warpfold_mpi and warpfold.
 *
 * The ranks' inputs count as one sequence, in rank order. Each rank computes on its own context, CPU or GPU, and may
 * have any number of items, or none. The arguments are those of the local algorithm, and all of this holds for each:
 *
 * - Every rank makes the same calls on a handle in the same order, one at a time. MPI is called on the calling thread.
 * - A call blocks. Its work follows what is queued on `stream`, and has finished on every rank when it returns. So it
 *   cannot be captured in a CUDA graph: that gives WF_ERROR_DEVICE, and ends the capture as any wait does.
 * - If any rank fails, all get the status, the wf_last_error() and the wf_last_failure() of the lowest such rank, and
 *   both name it. Only a failure of MPI itself, WF_ERROR_SYSTEM, may not reach the others. Arguments are checked on all
 *   ranks before any output is touched; after a later failure outputs may be partly written.
 * - Ranks must agree on the algorithm, the layout of the types that they exchange, `init`, the options and the
 *   operators. That is checked: an operator by its name, without any digits at the end, and by its source if it has
 *   one. Its state may differ.
 * - `scratch` and lengths in device memory are refused.
 * - A shorter struct is extended with zeros, and a longer one is refused unless the rest is zero. */
#ifndef WARPFOLD_MPI_H
#define WARPFOLD_MPI_H

#include <mpi.h>
#include <warpfold.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wf_mpi wf_mpi;

/* Collective. Duplicates `communicator`, so the caller's own messages are never disturbed. */
WF_API wf_status wf_mpi_open(wf_context *context, MPI_Comm communicator, wf_mpi **mpi);
/* Collective; accepts NULL. Comes before closing the context, and before MPI_Finalize. */
WF_API void wf_mpi_close(wf_mpi *mpi);

/* Whether this rank hands GPU memory straight to MPI, rather than through pinned memory. It starts as 0, unless
 * MPIX_Query_cuda_support says yes in Open MPI 5, MPICH 4 or a later release. Ranks may differ. */
WF_API int wf_mpi_is_cuda_aware(const wf_mpi *mpi);
WF_API void wf_mpi_set_cuda_aware(wf_mpi *mpi, int aware);

/* Every rank gets the result, with the same bits. `init` enters once. A `reproducible` sum has the bits of the local
 * one, however the items are divided. */
WF_API wf_status wf_mpi_reduce(wf_mpi *mpi, const wf_reduce_args *args);

/* Each rank gets the results for its own items. `init` enters once. Inputs are read twice. */
WF_API wf_status wf_mpi_inclusive_scan(wf_mpi *mpi, const wf_scan_args *args);
WF_API wf_status wf_mpi_exclusive_scan(wf_mpi *mpi, const wf_scan_args *args);

/* Stable. Each rank gets as many items as it gave. It allocates one copy of the rank's items and values unless there
 * are spare arrays, and another for an output that is not a dense array of its input's type. `bits` is refused. */
WF_API wf_status wf_mpi_sort(wf_mpi *mpi, const wf_sort_args *args);

/* Every rank gets all the bins. Their bounds or edges must agree. */
WF_API wf_status wf_mpi_histogram(wf_mpi *mpi, const wf_histogram_args *args);

/* Every rank gets all `k` results, with positions in the whole sequence. `k` may pass a rank's own count. */
WF_API wf_status wf_mpi_top_k(wf_mpi *mpi, const wf_top_k_args *args);

/* A run may cross any number of ranks. Each rank gets the runs that begin on it, and their number. */
WF_API wf_status wf_mpi_reduce_by_key(wf_mpi *mpi, const wf_reduce_by_key_args *args);

#ifdef __cplusplus
}
#endif
#endif
