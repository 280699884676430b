/* The sort of long segments in the built-in order: a survey, radix passes, and for wide keys the sorts of buckets. The
 * device chooses which segments make buckets, so a call queues all of it. */
#pragma once
#include "engines/cuda/sort/radix_passes.h"

typedef struct wfi_long_sort {
    wfi_block_sort blocks;
    wfi_radix_passes passes;
    bool has_buckets;
    wfi_kernel *cut;
} wfi_long_sort;

wfi_long_sort wfi_tune_long_sort(const wfi_target *target, const wfi_workload *workload, wfi_text *defines);
wf_status wfi_bind_long_sort(wf_context *context, const wfi_program *program, wfi_long_sort *sort);

typedef struct wfi_long_layout {
    wf_cut_launch cuts; /* its `passes` is the launch for the segments themselves */
    wf_radix_launch long_buckets;
} wfi_long_layout;

/* For rows, a flat input being one, or if the run's segments are ragged for a list of at most `segments`. */
wfi_long_layout wfi_lay_out_long_sort(const wfi_run *run, const wfi_long_sort *sort, const wf_route *route,
                                      int64_t segments, wfi_arena *room, wfi_arena *zeroed);
/* May come first in a call. */
wf_status wfi_queue_long_sort(wfi_cuda_call *call, const wfi_run *run, const wfi_long_sort *sort,
                              wfi_long_layout *layout);
