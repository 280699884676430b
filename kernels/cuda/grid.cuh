/* What every kernel does first. */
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

/* Every thread of a launch that takes scratch calls this. */
WF_INLINE void wf_zero_stale(const wf_scratch &scratch) {
    const int64_t first = (int64_t)wf_block() * WF_THREADS + wf_thread(), step = (int64_t)wf_blocks() * WF_THREADS;
    WF_NO_UNROLL
    for (int64_t k = first; k < scratch.stale_bytes >> 4; k += step)
        ((wf_word<16>::type *)scratch.stale)[k] = wf_word<16>::type();
}
