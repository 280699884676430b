/* The engines to which the segmented scan leaves rows and columns. */
#pragma once
#include "cuda/cuda.h"
#include "engines/engine.h"

typedef struct wfi_column_setup {
    int threads, pack_items;
    int tile_stretches; /* a power of two, and fewer than the threads only for wide items */
    int most_stretch_rows;
    int line_items;  /* that fill a line of the cache */
    int usual_radix; /* of the look-back */
    int item_bytes, staged_bytes, prefetch_bytes;
    wfi_kernel *kernel;
} wfi_column_setup;

/* Only the steps of a recurrence of reals, and those of a backward pass, are staged narrower than both the accumulator
 * and what is given. */
static inline bool wfi_scans_steps(const wfi_workload *workload) {
    return workload->staged_bytes < workload->given_bytes && workload->staged_bytes < workload->item_bytes;
}

/* The second is for such steps up to this size, and builds on the first. */
enum { WFI_MOST_SERIAL_STEP_BYTES = 64 };
extern const wfi_engine wfi_column_scan_cuda, wfi_serial_scan_cuda;
