/* What every kernel does first. */
#pragma once
#include "kernels/cuda/block/launch.h"

enum { WF_WARPS = WF_THREADS / 32 };

WF_INLINE int wf_lane(void) {
    return wf_thread() & 31;
}

/* `x` held to between 0 and `most`. */
WF_INLINE int wf_within(int64_t x, int most) {
    return x < 0 ? 0 : x < most ? (int)x : most;
}

WF_INLINE int64_t wf_resolve_count(const wf_count &count) {
    if (!WF_RARELY(count.address))
        return count.capacity;
    const uint64_t bits = count.bytes == 8 ? *(const uint64_t *)count.address : *(const uint32_t *)count.address;
    const bool negative = count.is_signed && bits >> (8 * count.bytes - 1);
    if (negative || bits < (uint64_t)count.skipped)
        return 0;
    return bits - count.skipped < (uint64_t)count.capacity ? (int64_t)(bits - count.skipped) : count.capacity;
}

/* For every thread of the grid. `bytes` is a multiple of 16. */
template <int THREADS> WF_INLINE void wf_zero_in_grid(char *memory, int64_t bytes) {
    const int64_t first = (int64_t)wf_block() * THREADS + wf_thread(), step = (int64_t)wf_blocks() * THREADS;
    WF_NO_UNROLL
    for (int64_t k = first; k < bytes >> 4; k += step)
        ((wf_word<16>::type *)memory)[k] = wf_word<16>::type();
}

template <int THREADS> WF_INLINE void wf_zero_in_block(void *shared, int bytes) {
    WF_NO_UNROLL
    for (int k = wf_thread(); k < bytes / 16; k += THREADS)
        ((wf_word<16>::type *)shared)[k] = wf_word<16>::type();
}

/* Every thread of the first launch of a call that takes zeroed scratch calls this. */
template <int THREADS = WF_THREADS> WF_INLINE void wf_zero_stale(const wf_scratch &scratch) {
    wf_zero_in_grid<THREADS>(scratch.stale, scratch.stale_bytes);
}

/* The sum over the lanes up to this one, for the first LANES. */
template <int LANES = 32> WF_INLINE uint32_t wf_warp_sum_through(uint32_t x) {
    WF_UNROLL
    for (int distance = 1; distance < LANES; distance *= 2) {
        const uint32_t left = wf_shuffle_word(x, wf_lane() - distance);
        x += wf_lane() >= distance ? left : 0;
    }
    return x;
}

#ifndef WF_HAS_WARP_FOLDS
WF_INLINE uint32_t wf_warp_sum(uint32_t x) {
    return wf_shuffle_word(wf_warp_sum_through(x), 31);
}

WF_INLINE uint32_t wf_warp_max(uint32_t x) {
    WF_UNROLL
    for (int distance = 1; distance < 32; distance *= 2) {
        const uint32_t other = wf_shuffle_word(x, wf_lane() ^ distance);
        x = other > x ? other : x;
    }
    return x;
}
#endif
