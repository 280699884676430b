/* What the algorithms do with a `row_length`. */
#pragma once
#include "calls/algorithm.h"

extern const wfi_rows_form wfi_reduce_rows_by_index, wfi_reduce_rows_by_group, wfi_reduce_rows_by_key,
    wfi_scan_rows_by_key, wfi_reduce_rows_in_segments, wfi_scan_rows_in_segments;
extern const wfi_rows_form wfi_sort_rows, wfi_sort_rows_in_segments, wfi_select_rows, wfi_select_rows_in_segments;

/* A transform's `prefers_steps` and `compose`, for an input or output that is a permutation of rows. */
bool wfi_permutes_rows(const void *raw, const wfi_job *job, const wfi_target *target, int64_t count);
wf_status wfi_transform_rows(wfi_composer *composer, const void *raw);
