/* The kernels that sort entries segment by segment, as the segmented sort and top-k use them. */
#pragma once
#include "engines/cuda/sort/merging.h"
#include "kernels/cuda/segments/segment_sort_launch.h"

typedef struct wfi_segment_sort {
    wfi_merging merging; /* with the segmented forms of its kernels */
    int lane_entries;    /* of a short segment, which one warp sorts */
    int lists;           /* of longer segments, by their length */
    wfi_kernel *sort_short;
} wfi_segment_sort;

wfi_segment_sort wfi_tune_segment_sort(const wfi_target *target, const wfi_workload *workload, wfi_entry_sizes sizes,
                                       wfi_text *defines);
wf_status wfi_bind_segment_sort(wf_context *context, const wfi_program *program, wfi_segment_sort *sort);

/* The most items that a segment of the run can have. */
int64_t wfi_longest_segment(const wfi_run *run);
/* Whether the route needs its buffers. */
bool wfi_segments_take_steps(const wfi_run *run, const wfi_segment_sort *sort);
/* All of the launch but its scratch, which needs `*zeroed_bytes`, and its route. */
wf_segment_sort_launch wfi_lay_out_segment_sort(const wfi_run *run, const wfi_segment_sort *sort, wfi_arena *room,
                                                size_t *zeroed_bytes);
/* May come first in a call. The longest segment must be able to have an item. */
wf_status wfi_queue_segment_sort(wfi_cuda_call *call, const wfi_run *run, const wfi_segment_sort *sort,
                                 wf_segment_sort_launch launch);
