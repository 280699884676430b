/* The merge sort's kernels, as merge sort, merge and top-k use them. Of the shape, `chunk` is an entry's bytes, and
 * `slot_bytes` those of a key held in shared memory beside it. */
#pragma once
#include "engines/cuda/sort/reorder.h"

/* A program's first entries. */
enum { WFI_FIND_SPLITS, WFI_MERGE_TILES, WFI_SORT_TILES, WFI_MERGING_ENTRIES };
enum { WFI_SPLIT_THREADS = 128 };

void wfi_tune_merging(wfi_tuned engine, const wfi_target *target, const wfi_workload *workload, wfi_entry_sizes sizes,
                      wfi_shape *shape, wfi_text *defines);
int wfi_merge_shared_bytes(const wfi_shape *shape, int grain);
/* All but WFI_SORT_TILES. */
wf_status wfi_bind_merging(wf_context *context, wfi_program *program);
wf_status wfi_bind_merge_sort(wf_context *context, wfi_program *program);

/* Tiles grow with the count, and a small count takes only one. */
int wfi_merge_grain(const wfi_shape *shape, int64_t count);
/* The launch's splits, crossings and flag, for up to `count` entries; the last two come from `zeroed`. */
void wfi_lay_out_splits(const wfi_shape *shape, int64_t count, wfi_arena *room, wfi_arena *zeroed,
                        wf_merge_launch *launch);
/* The two launches that merge runs, for `count` entries at most. */
wf_status wfi_queue_merge_pass(wfi_cuda_call *call, const wfi_run *run, const wf_merge_launch *launch, int64_t count);
/* `launch` has its count and its splits. Only the first `kept` entries are sure to reach the sink. */
wf_status wfi_queue_merge_sort(wfi_cuda_call *call, const wfi_run *run, wf_merge_launch launch, const wf_route *route,
                               int64_t kept);
