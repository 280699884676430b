/* The merge sort's kernels, as merge sort, merge and the segmented sort use them. */
#pragma once
#include "engines/cuda/sort/reorder.h"

enum { WFI_SPLIT_THREADS = 128 };

typedef struct wfi_merging {
    int threads;
    int least_grain, most_grain; /* the entries of a thread, a power of two that grows with the count */
    int spread_tiles;            /* the grain grows once there would be more tiles than this */
    int ways;                    /* the most runs that a pass merges */
    int entry_bytes;
    int key_slot_bytes; /* of a gathered key that is held in shared memory beside its entry; else 0 */
    int pack_items;     /* the kernel's WF_PACK */
    wfi_kernel *sort_tiles, *find_splits, *merge_tiles;
} wfi_merging;

wfi_merging wfi_tune_merging(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload,
                             wfi_entry_sizes sizes, wfi_text *defines);
/* All but `sort_tiles`. */
wf_status wfi_bind_merging(wf_context *context, const wfi_program *program, wfi_merging *merging);
wf_status wfi_bind_merge_sort(wf_context *context, const wfi_program *program, wfi_merging *merging);

/* The entries of the largest tile. */
static inline int wfi_merge_tile(const wfi_merging *merging) {
    return merging->threads * merging->most_grain;
}

static inline int wfi_split_shared_bytes(const wfi_merging *merging) {
    return WFI_SPLIT_THREADS * merging->entry_bytes;
}

int wfi_merge_shared_bytes(const wfi_merging *merging, int grain);
/* Tiles grow with the count, and a small count takes only one. */
int wfi_merge_grain(const wfi_merging *merging, int64_t count);
/* The launch's splits, crossings and flag, for up to `count` entries; the last two come from `zeroed`. */
void wfi_lay_out_splits(const wfi_merging *merging, int64_t count, wfi_arena *room, wfi_arena *zeroed,
                        wf_merge_launch *launch);
/* The two launches that merge runs, for `count` entries at most. */
wf_status wfi_queue_merge_pass(wfi_cuda_call *call, const wfi_run *run, const wfi_merging *merging,
                               const wf_merge_launch *launch, int64_t count);
/* `launch` has its count and its splits. */
wf_status wfi_queue_merge_sort(wfi_cuda_call *call, const wfi_run *run, const wfi_merging *merging,
                               wf_merge_launch launch, const wf_route *route);
