/* Lower and upper bounds in segments, each of which has `k` sought items. */
#include "kernels/common/segments.h"
#include "kernels/cuda/sort/bisect.cuh"
#include "kernels/cuda/sort/search_launch.h"

WF_INLINE wf_segment wf_searched_segment(const wf_state *s, const wf_segmented_search_launch &launch, int64_t r) {
    return wf_segment_at(s, r, wf_resolve_count(launch.sorted_count));
}

/* For few sought items, in all or in each segment, and for wide keys. */
WF_KERNEL(wf_search_few, WF_FEW_THREADS, 0, wf_segmented_search_launch) {
    wf_search_by_teams(&state, wf_resolve_count(launch.segments) * launch.k, launch.team_shift,
                       [&](int64_t i) { return wf_searched_segment(&state, launch, i / launch.k); });
}

#if WF_HAS_TREE
#include "kernels/cuda/sort/search_routes.cuh"

/* Stores the bounds of the sought items from `first`, `step` apart, that come before `end`. */
template <class ITEMS, class POSITION>
WF_INLINE void wf_search_in_step(const wf_state *s, const ITEMS &items, POSITION length, int64_t first, int64_t step,
                                 int64_t end) {
    wf_compared sought[WF_GRAIN];
    POSITION passed[WF_GRAIN];
    WF_UNROLL
    for (int j = 0; j < WF_GRAIN; j++)
        sought[j] = wf_compared_of(wf_load(s, first + j * step < end ? first + j * step : first));
    wf_bisect<WF_GRAIN>(s, items, length, sought, passed);
    WF_UNROLL
    for (int j = 0; j < WF_GRAIN; j++) {
        if (first + j * step < end)
            wf_store_value(s, first + j * step, passed[j]);
    }
}

/* For a modest `k`: neighbouring threads share a segment, which L1 then holds. */
WF_KERNEL(wf_search_short, WF_FEW_THREADS, 0, wf_segmented_search_launch) {
    const wf_state *s = &state;
    const wf_sorted_items items = wf_sorted_items_of(s);
    const int64_t sharers = (launch.k + WF_GRAIN - 1) / WF_GRAIN, threads = wf_resolve_count(launch.segments) * sharers;
    WF_NO_UNROLL
    for (int64_t thread = (int64_t)wf_block() * WF_FEW_THREADS + wf_thread(); thread < threads;
         thread += (int64_t)wf_blocks() * WF_FEW_THREADS) {
        const int64_t r = thread / sharers, first = r * launch.k + (thread - r * sharers), end = (r + 1) * launch.k;
        const wf_segment segment = wf_searched_segment(s, launch, r);
        if (items.has_nearby(segment.length))
            wf_search_in_step(s, items.nearby(segment.begin), (uint32_t)segment.length, first, sharers, end);
        else
            wf_search_in_step(s, items.from(segment.begin), segment.length, first, sharers, end);
    }
}

/* For a large `k`: each block takes an equal part of the sought items, and plants a tree for each segment in it. */
WF_KERNEL(wf_search_long, WF_THREADS, 1, wf_segmented_search_launch) {
    const wf_state *s = &state;
    const int64_t count = wf_resolve_count(launch.segments) * launch.k;
    const int64_t part = ((count - 1) / ((int64_t)wf_blocks() * WF_TILE) + 1) * WF_TILE;
    const int64_t end = wf_at_most((wf_block() + 1) * part, count);
    WF_NO_UNROLL
    for (int64_t first = wf_block() * part, r = first / launch.k; first < end; first = ++r * launch.k) {
        const wf_segment segment = wf_searched_segment(s, launch, r);
        const int levels = wf_within(64 - wf_leading_zeros64(segment.length), launch.tree_levels);
        const wf_sequence sorted =
            wf_open_sequence(wf_sorted_items_of(s).from(segment.begin), segment.length, NULL, 0, levels);
        wf_search_share(s, sorted, first, wf_at_most((r + 1) * launch.k, end), wf_warp(), WF_WARPS);
        wf_sync_block();
    }
}
#endif
