/* Launches kernels/cuda/segments/short_segments.cu, which sorts short segments and lists the others. */
#pragma once
#include "engines/cuda/sort/merging.h"
#include "kernels/cuda/segments/segment_sort_launch.h"

typedef struct wfi_segment_sort {
    wfi_merging merging; /* with the segmented forms of its kernels */
    int lane_entries;    /* of a short segment, which one warp sorts */
    int tile_entries;    /* the most of a medium one, a power of two */
    int lists;           /* of longer segments, by their length */
    wfi_kernel *sort_short;
} wfi_segment_sort;

/* `tile_entries` may be 0, for as many as a block merges. */
wfi_segment_sort wfi_tune_short_sort(const wfi_target *target, const wfi_workload *workload, int tile_entries,
                                     wfi_text *defines);
wf_status wfi_bind_short_sort(wf_context *context, const wfi_program *program, wfi_segment_sort *sort);

/* The most items that a segment of the run can have. */
int64_t wfi_longest_segment(const wfi_run *run);
bool wfi_all_are_short(const wfi_run *run, const wfi_segment_sort *sort);
/* Of segments and tiles, in all lists. */
int64_t wfi_most_listed(const wfi_run *run, const wfi_segment_sort *sort);
/* A launch with the rooms of all lists, and the memory of those for medium segments. */
wf_segment_sort_launch wfi_lay_out_lists(const wfi_run *run, const wfi_segment_sort *sort, wfi_arena *room);

/* For a kernel that loops, so that one wave of its blocks is enough. */
wf_status wfi_queue_wave(wfi_cuda_call *call, const wfi_run *run, const wfi_kernel *kernel, wfi_grid grid,
                         const wf_segment_sort_launch *launch);
/* May come first in a call. Does nothing for rows that are not short. */
wf_status wfi_queue_short_segments(wfi_cuda_call *call, const wfi_run *run, const wfi_segment_sort *sort,
                                   wf_segment_sort_launch *launch);

/* The engines that wfi_segmented_sort_cuda chooses from. */
extern const wfi_engine wfi_segmented_radix_sort_cuda, wfi_segmented_merge_sort_cuda;
