#pragma once
#include "calls/algorithm.h"

#define WFI_ALGORITHMS(ROW)                                                                                            \
    ROW(reduce)                                                                                                        \
    ROW(arg_min) ROW(arg_max) ROW(inclusive_scan) ROW(exclusive_scan) ROW(transform) ROW(fill) ROW(for_each) ROW(sort) \
        ROW(arg_sort) ROW(merge) ROW(lower_bound) ROW(upper_bound) ROW(top_k)

#define WFI_DECLARE_ALGORITHM(name) extern const wfi_algorithm wfi_##name;
WFI_ALGORITHMS(WFI_DECLARE_ALGORITHM)
