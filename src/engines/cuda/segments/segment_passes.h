/* The kernels that sort entries segment by segment by merging. */
#pragma once
#include "engines/cuda/segments/short_segments.h"

wf_status wfi_bind_segment_sort(wf_context *context, const wfi_program *program, wfi_segment_sort *sort);

/* Whether the route needs its buffers. */
bool wfi_segments_take_steps(const wfi_run *run, const wfi_segment_sort *sort);
/* All of the launch but its scratch, which needs `*zeroed_bytes`, and its route. */
wf_segment_sort_launch wfi_lay_out_segment_sort(const wfi_run *run, const wfi_segment_sort *sort, wfi_arena *room,
                                                size_t *zeroed_bytes);
/* May come first in a call. The longest segment must be able to have an item. */
wf_status wfi_queue_segment_sort(wfi_cuda_call *call, const wfi_run *run, const wfi_segment_sort *sort,
                                 wf_segment_sort_launch launch);
