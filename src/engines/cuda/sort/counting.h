/* The radix sort's way with many narrow numbers alone: it counts them, and moves none. */
#pragma once
#include "engines/cuda/sort/reorder.h"

typedef struct wfi_counting {
    int slice_images; /* that a block has counters for; 0 for keys that are not counted */
    int pack_items;   /* the kernel's WF_PACK */
    wfi_kernel *count_keys, *set_aside, *fill_keys;
} wfi_counting;

wfi_counting wfi_tune_counting(const wfi_target *target, const wfi_workload *workload, int pack_items,
                               wfi_text *defines);
wf_status wfi_bind_counting(wf_context *context, const wfi_program *program, wfi_counting *counting);
/* The least count that is sorted so; INT64_MAX for keys that never are. */
int64_t wfi_counting_threshold(const wfi_counting *counting);
wfi_scratch_need wfi_counting_need(const wfi_run *run, const wfi_counting *counting);
wf_status wfi_queue_counting(wfi_cuda_call *call, const wfi_run *run, const wfi_counting *counting);
