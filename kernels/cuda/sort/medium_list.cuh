/* Lists of the segments that one block sorts. Their order varies, but cannot show in the results. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/sort/radix_launch.h"

/* For a warp, whose lanes agree. Gives the counter's old value. */
WF_INLINE int64_t wf_reserve(uint64_t *counter, int64_t wanted) {
    return wf_shuffle_length(wf_lane() ? 0 : (int64_t)wf_atomic_add_u64(counter, wanted), 0);
}

/* For a warp. Lists the segments of the lanes `chosen`, as far as there is room. */
WF_INLINE void wf_list_mediums(const wf_medium_list &list, uint32_t chosen, wf_medium own) {
    const int64_t at = wf_reserve(list.length, wf_popcount(chosen)) + wf_popcount(chosen & ((1U << wf_lane()) - 1));
    if (chosen >> wf_lane() & 1 && at < list.room)
        list.entries[at] = own;
}

WF_INLINE int64_t wf_mediums_in(const wf_medium_list &list) {
    return list.entries && *list.length < (uint64_t)list.room ? (int64_t)*list.length : list.room;
}
