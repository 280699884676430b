/* A set is the next WF_LANES items of a view. It is usually no more than their place. Compilers widen halves poorly, so
 * if WF_ADDS_HALVES it holds them as f32, in a register. */
#pragma once
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/f16_rows.h"
#include "kernels/cpu/block/views.h"

#if WF_ADDS_HALVES
typedef struct wf_set {
    float lanes[WF_LANES];
} wf_set;

WF_INLINE wf_set wf_set_at(wf_view view, int64_t i, int64_t j) {
    const __auto_type halves = WF_ONLY_ARRAY(view) + j;
    wf_set set;
    _Generic(*halves, wf_f16 : wf_widen_eight, wf_bf16 : wf_widen_eight_bf16)(halves, set.lanes);
    return set;
}

#define wf_lane_of(s, set, lane) (set).lanes[lane]
#else
typedef struct wf_set {
    wf_view view;
    int64_t i;
} wf_set;

/* From item `i + j`, of a view that starts at item `i`. */
WF_INLINE wf_set wf_set_at(wf_view view, int64_t i, int64_t j) {
    return (wf_set){wf_view_after(view, j), i + j};
}

#define wf_lane_of(s, set, lane) wf_seen(s, (set).view, (set).i, lane)
#endif

/* Joins a set to as many sums, or starts those. */
WF_INLINE void wf_take_set(const wf_state *s, wf_set set, bool starts, wf_item *sums) {
    WF_VECTOR_LOOP
    for (int lane = 0; lane < WF_LANES; lane++)
        sums[lane] = starts ? wf_lane_of(s, set, lane) : wf_join_often(s, sums[lane], wf_lane_of(s, set, lane));
}

/* Likewise for four, which are joined to each other first, so that they need not wait for the sums. */
WF_INLINE void wf_take_four_sets(const wf_state *s, wf_set a, wf_set b, wf_set c, wf_set d, bool starts,
                                 wf_item *sums) {
    WF_VECTOR_LOOP
    for (int lane = 0; lane < WF_LANES; lane++) {
        const wf_item all = wf_join(s, wf_join(s, wf_lane_of(s, a, lane), wf_lane_of(s, b, lane)),
                                    wf_join(s, wf_lane_of(s, c, lane), wf_lane_of(s, d, lane)));
        sums[lane] = starts ? all : wf_join(s, sums[lane], all);
    }
}
