/* What the radix sort's kernels share. */
#pragma once
#include "kernels/cuda/sort/sort_launch.h"

WF_INLINE int wf_places(const wf_radix_launch &launch) {
    return (launch.end_bit - launch.begin_bit + WF_DIGIT_BITS - 1) / WF_DIGIT_BITS;
}

WF_INLINE int64_t wf_radix_tiles(int64_t count, int rows) {
    return (count + rows * WF_THREADS - 1) / (rows * WF_THREADS);
}
