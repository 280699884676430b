#pragma once
#include "distributed/distributed.h"
#include "warpfold_mpi.h"

struct wf_mpi {
    wf_context *context;
    MPI_Comm communicator;
    wfi_group group;
};

/* Turns the result of an MPI function into a status with a message. */
wf_status wfi_mpi_status(int result, const char *function);
#define WFI_MPI(function, ...) wfi_mpi_status(function(__VA_ARGS__), #function)

/* Keeps the pointer, as `user`. */
wf_status wfi_mpi_transport(MPI_Comm *communicator, wfi_transport *transport);
