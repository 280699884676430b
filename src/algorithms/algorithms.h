#pragma once
#include "calls/algorithm.h"

// clang-format off
#define WFI_ALGORITHMS(ROW) \
    ROW(reduce) ROW(arg_min) ROW(arg_max) ROW(inclusive_scan) ROW(exclusive_scan) ROW(transform) ROW(fill) ROW(for_each) \
    ROW(sort) ROW(arg_sort) ROW(merge) ROW(lower_bound) ROW(upper_bound) ROW(top_k) \
    ROW(select) ROW(partition) ROW(find) ROW(unique) ROW(run_length_encode) ROW(reduce_by_key) \
    ROW(inclusive_scan_by_key) ROW(exclusive_scan_by_key) ROW(adjacent_difference) \
    ROW(repeat) ROW(copy_ranges) ROW(reduce_by_index) ROW(histogram) \
    ROW(segmented_reduce) ROW(segmented_arg_min) ROW(segmented_arg_max) ROW(segmented_inclusive_scan) \
    ROW(segmented_exclusive_scan) ROW(segmented_sort) ROW(segmented_arg_sort) ROW(segmented_top_k)
// clang-format on

#define WFI_DECLARE_ALGORITHM(name) extern const wfi_algorithm wfi_##name;
WFI_ALGORITHMS(WFI_DECLARE_ALGORITHM)
