/* A block is tested whole, which compilers make vectors of, and again item by item if it has a hit. */
#include "kernels/cpu/block/arrays.h"

enum { WF_BLOCK = WF_ITEM_BYTES <= 16 ? 512 / WF_ITEM_BYTES : 8 };

/* Compilers vectorise best with verdicts as wide as the items. */
#if WF_ITEM_BYTES == 8
typedef uint64_t wf_verdict;
#elif WF_ITEM_BYTES == 4
typedef uint32_t wf_verdict;
#else
typedef uint8_t wf_verdict;
#endif

/* The first hit from `begin` up to `end`, or INT64_MAX. */
WF_ENTRY int64_t wf_find_range(wf_state_pointer s, int64_t begin, int64_t end) {
    int64_t i = begin;
    for (; wf_in_is_dense(s) && i + WF_BLOCK <= end; i += WF_BLOCK) {
        const wf_in_pack in = wf_in_at(s, i);
        wf_verdict any = 0;
        wf_prefetch(s, i, WF_BLOCK);
        WF_VECTOR_LOOP
        for (int j = 0; j < WF_BLOCK; j++)
            any |= wf_is_hit(s, wf_load_packed(s, i + j, &in, j));
        if (any)
            break;
    }
    for (; i < end; i++)
        if (wf_is_hit(s, wf_load(s, i)))
            return i;
    return INT64_MAX;
}

WF_ENTRY void wf_report_find(wf_state_pointer s, int64_t position) {
    wf_store_position(s, 0, position);
}
