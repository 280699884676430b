/* Launches kernels/cuda/sort/block_sort.cu, which sorts medium segments in the built-in order. */
#pragma once
#include "engines/cuda/sort/reorder.h"
#include "kernels/cuda/sort/radix_launch.h"

typedef struct wfi_block_sort {
    int entry_bytes;  /* of shared memory */
    int most_entries; /* of a segment */
    wfi_kernel *kernel;
} wfi_block_sort;

wfi_block_sort wfi_tune_block_sort(const wfi_target *target, const wfi_workload *workload, wfi_text *defines);
wf_status wfi_bind_block_sort(wf_context *context, const wfi_program *program, wfi_block_sort *sort);
/* The most entries with which a multiprocessor holds `resident` blocks, or else a warp's. */
int wfi_block_entries(const wfi_target *target, const wfi_block_sort *sort, int resident);
/* A launch that lacks only its list. */
wf_block_sort_launch wfi_block_sort_launch(const wfi_run *run, const wf_route *route);
/* For segments of at most `longest` entries. */
wf_status wfi_queue_block_sort(wfi_cuda_call *call, const wfi_run *run, const wfi_block_sort *sort,
                               wf_block_sort_launch launch, int longest);

static inline wf_bit_choice wfi_bit_choice(const wfi_run *run) {
    const wf_bit_range bits = run->job->order.bits;
    return (wf_bit_choice){bits.begin, bits.end - bits.begin};
}
