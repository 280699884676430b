/* The engines that work segment by segment. Segment r is wf_segment_at(r) of kernels/common/segments.h, for each r
 * below the other count. Only the first two get columns, whose count is that of their items. */
#pragma once
#include "engines/engine.h"

/* store(r, the fold of init(r) and the segment's items). The count may be WF_MAX_COUNT, for an endless input. */
extern const wfi_engine wfi_segmented_reduce_cpu, wfi_segmented_reduce_cuda;
/* store(i, the fold of init(r) and the items of i's segment up to or before i). */
extern const wfi_engine wfi_segmented_scan_cpu, wfi_segmented_scan_cuda;
/* Stores each segment's keys and their values in order. */
extern const wfi_engine wfi_segmented_sort_cpu, wfi_segmented_sort_cuda;
/* Stores the values of each segment's first k keys, from r * k on. Past its length the position is -1. */
extern const wfi_engine wfi_segmented_top_k_cpu, wfi_segmented_top_k_cuda;
/* store_value(i, the bound of load(i) in segment i / k of the other input). The count is that of the other input. */
extern const wfi_engine wfi_segmented_search_cpu, wfi_segmented_search_cuda;
