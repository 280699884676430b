/* The distributed algorithms, over the public interface and a transport. warpfold_mpi.h has their contracts. */
#pragma once
#include "distributed/transport.h"

enum { WFI_MAX_BUFFERS = 12 }; /* of a call, on the host and likewise on the device */

typedef struct wfi_block {
    void *memory;
    size_t bytes;
} wfi_block;

/* What one rank keeps between calls. */
typedef struct wfi_group {
    wfi_transport transport;
    int piece_bytes; /* the longest message; the same on every rank */
    struct wfi_greeting *greetings;
    wf_context *context; /* of the memory below, which is allocated on first use */
    void *small_buffers, *pinned;
    wfi_block large_buffers[WFI_MAX_BUFFERS];
} wfi_group;

/* What a binding may ask of one call, beyond its arguments. All zero in warpfold_mpi. */
typedef struct wfi_group_options {
    bool scans_backwards; /* from the last rank to the first; the caller also reverses its own items */
    /* The operators' source is generated, and may rightly differ between ranks, so it is not compared. */
    bool generates_source;
    uint64_t fingerprint; /* is compared: a hash of what the source was generated from */
} wfi_group_options;

/* Not collective. Close the group whatever this returns, and before any context that it has used. */
wf_status wfi_group_open(wfi_group *group, wfi_transport transport);
void wfi_group_close(wfi_group *group);

/* Collective: gives every rank the status, message and cause of the lowest that failed. Allocates nothing. */
wf_status wfi_agree(const wfi_transport *transport, wf_status status);
/* The same between algorithms. It also fails, rather than hangs, if another rank begins one. */
wf_status wfi_group_meet(wfi_group *group, wf_status status);

/* Whether to believe a yes from MPIX_Query_cuda_support, in the MPI that MPI_Get_library_version describes so. */
bool wfi_knows_its_cuda_support(const char *library_version);

/* Collective. Refuses an algorithm that has no distributed form. */
wf_status wfi_group_run(wfi_group *group, wfi_group_options options, wf_context *context, wf_algorithm algorithm,
                        const void *args);
