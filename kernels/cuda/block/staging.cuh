/* Copies from dense arrays to shared memory, past the registers where the card can. */
#pragma once
#include "kernels/cuda/block/grid.cuh"

template <class T> WF_INLINE void wf_start_copy(T *shared, const T *global) {
#if WF_HAS_ASYNC_COPY
    if constexpr (alignof(T) >= 4) {
        enum { WIDTH = wf_widest_word(alignof(T)) };
        WF_UNROLL
        for (int at = 0; at < (int)sizeof(T); at += WIDTH)
            wf_async_load<WIDTH>((char *)shared + at, (const char *)global + at);
        return;
    }
#endif
    *shared = *global;
}

/* For `team` threads, of which this is number `member`. The two addresses must be equal modulo 16. */
template <class T> WF_INLINE void wf_start_copies(T *shared, const T *global, int count, int member, int team) {
    typedef typename wf_word<wf_widest_word(alignof(T))>::type narrow;
    typedef wf_word<16>::type wide;
    const int bytes = count * (int)sizeof(T), head = wf_within(-(uintptr_t)global % 16, bytes);
    const int body = (bytes - head) & -16;
    char *to = (char *)shared + head;
    const char *from = (const char *)global + head;
    WF_NO_UNROLL
    for (int at = 16 * member; at < body; at += 16 * team)
        wf_start_copy((wide *)(to + at), (const wide *)(from + at));
    const int loose = member * (int)sizeof(narrow), at = loose < head ? loose - head : loose - head + body;
    if (loose < bytes - body)
        wf_start_copy((narrow *)(to + at), (const narrow *)(from + at));
}

/* For this thread's copies. */
WF_INLINE void wf_finish_copies(void) {
#if WF_HAS_ASYNC_COPY
    wf_async_wait();
#endif
}

/* Asks L2 for a range that will soon be copied. For one thread. */
WF_INLINE void wf_prefetch_bytes(const char *start, int bytes) {
#if WF_HAS_BULK_COPY
    const int skipped = (int)(-(uintptr_t)start % 16), whole = (bytes - skipped) & -16;
    if (whole > 0)
        wf_bulk_prefetch(start + skipped, whole);
#endif
}
