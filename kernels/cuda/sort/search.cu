/* Binary searches. All take the same number of steps, so a thread runs several at once, to hide their loads. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/sort/sort_launch.h"

WF_INLINE bool wf_passes(const wf_state *s, int64_t at, const wf_item &sought) {
#ifdef WF_OTHER_PLAIN
    const wf_item &held = *(const wf_item *)(s->WF_OTHER_PLAIN.data + at * s->WF_OTHER_PLAIN.stride);
#else
    const wf_item held = wf_load_other(s, at);
#endif
    return WF_UPPER ? !wf_less(s, &sought, &held) : wf_less(s, &held, &sought);
}

WF_KERNEL(wf_search, WF_THREADS, 0, wf_search_launch) {
    enum { TILE = WF_THREADS * WF_GRAIN };
    const wf_state *s = &state;
    const int64_t count = wf_resolve_count(launch.count), held = wf_resolve_count(launch.other_count);
    WF_NO_UNROLL
    for (int64_t first = (int64_t)wf_block() * TILE + wf_thread(); first < count;
         first += (int64_t)wf_blocks() * TILE) {
        wf_item sought[WF_GRAIN];
        int64_t passed[WF_GRAIN];
        WF_UNROLL
        for (int k = 0; k < WF_GRAIN; k++) {
            sought[k] = wf_load(s, first + k * WF_THREADS < count ? first + k * WF_THREADS : first);
            passed[k] = 0;
        }
        /* The answer is from `passed` to `passed + open`. */
        WF_NO_UNROLL
        for (int64_t open = held; open; open /= 2) {
            const int64_t step = open - open / 2;
            WF_UNROLL
            for (int k = 0; k < WF_GRAIN; k++)
                passed[k] += wf_passes(s, passed[k] + step - 1, sought[k]) ? step : 0;
        }
        WF_UNROLL
        for (int k = 0; k < WF_GRAIN; k++) {
            if (first + k * WF_THREADS < count)
                wf_store_value(s, first + k * WF_THREADS, passed[k]);
        }
    }
}
