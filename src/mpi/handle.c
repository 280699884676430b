/* The functions of warpfold_mpi.h. */
#include "mpi/handle.h"

#include "support/error.h"

#include <stdlib.h>

static bool mpi_is_running(void) {
    int initialized = 0, finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized && !finalized;
}

static wf_status duplicate(MPI_Comm communicator, MPI_Comm *own) {
    if (!mpi_is_running())
        return wfi_fail(WF_ERROR_UNAVAILABLE, "wf_mpi_open: call it between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL)
        return wfi_refuse("wf_mpi_open: 'communicator' is MPI_COMM_NULL");
    int joins_two_groups;
    WFI_TRY(WFI_MPI(MPI_Comm_test_inter, communicator, &joins_two_groups));
    if (joins_two_groups)
        return wfi_refuse("wf_mpi_open: 'communicator' is an intercommunicator, whose ranks have no single order");
    return WFI_MPI(MPI_Comm_dup, communicator, own);
}

static wf_status new_handle(wf_context *context, wfi_transport transport, wf_mpi **mpi) {
    if (!context || !mpi)
        return wfi_refuse("wf_mpi_open: '%s' is NULL", context ? "mpi" : "context");
    wf_mpi *made = *mpi = malloc(sizeof *made);
    if (!made)
        return wfi_out_of_memory();
    made->context = context;
    made->communicator = *(MPI_Comm *)transport.user;
    transport.user = &made->communicator;
    return wfi_group_open(&made->group, transport);
}

wf_status wf_mpi_open(wf_context *context, MPI_Comm communicator, wf_mpi **mpi) {
    if (mpi)
        *mpi = NULL;
    MPI_Comm own;
    WFI_TRY(duplicate(communicator, &own));
    wfi_transport transport;
    wf_status status = wfi_mpi_transport(&own, &transport);
    if (status == WF_OK)
        status = wfi_agree(&transport, new_handle(context, transport, mpi));
    if (status != WF_OK && mpi && *mpi) {
        wf_mpi_close(*mpi);
        *mpi = NULL;
    } else if (status != WF_OK) {
        MPI_Comm_free(&own);
    }
    return status;
}

void wf_mpi_close(wf_mpi *mpi) {
    if (!mpi)
        return;
    wfi_group_close(&mpi->group);
    if (mpi_is_running())
        MPI_Comm_free(&mpi->communicator);
    free(mpi);
}

int wf_mpi_is_cuda_aware(const wf_mpi *mpi) {
    return mpi && mpi->group.transport.takes_device_memory;
}

void wf_mpi_set_cuda_aware(wf_mpi *mpi, int aware) {
    if (mpi)
        mpi->group.transport.takes_device_memory = aware;
}

static wf_status run(const char *caller, wf_mpi *mpi, wf_algorithm algorithm, const void *args) {
    if (!mpi)
        return wfi_refuse("%s: 'mpi' is NULL", caller);
    if (!mpi_is_running())
        return wfi_fail(WF_ERROR_UNAVAILABLE, "%s: MPI_Finalize has been called", caller);
    return wfi_group_run(&mpi->group, (wfi_group_options){0}, mpi->context, algorithm, args);
}

wf_status wf_mpi_reduce(wf_mpi *mpi, const wf_reduce_args *args) {
    return run(__func__, mpi, WF_ALGORITHM_REDUCE, args);
}

wf_status wf_mpi_inclusive_scan(wf_mpi *mpi, const wf_scan_args *args) {
    return run(__func__, mpi, WF_ALGORITHM_INCLUSIVE_SCAN, args);
}

wf_status wf_mpi_exclusive_scan(wf_mpi *mpi, const wf_scan_args *args) {
    return run(__func__, mpi, WF_ALGORITHM_EXCLUSIVE_SCAN, args);
}

wf_status wf_mpi_sort(wf_mpi *mpi, const wf_sort_args *args) {
    return run(__func__, mpi, WF_ALGORITHM_SORT, args);
}

wf_status wf_mpi_histogram(wf_mpi *mpi, const wf_histogram_args *args) {
    return run(__func__, mpi, WF_ALGORITHM_HISTOGRAM, args);
}

wf_status wf_mpi_top_k(wf_mpi *mpi, const wf_top_k_args *args) {
    return run(__func__, mpi, WF_ALGORITHM_TOP_K, args);
}

wf_status wf_mpi_reduce_by_key(wf_mpi *mpi, const wf_reduce_by_key_args *args) {
    return run(__func__, mpi, WF_ALGORITHM_REDUCE_BY_KEY, args);
}
