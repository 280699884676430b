/* What is sought in each segment, and how it is stored. */
#pragma once
#include "kernels/common/sampling.h"
#include "kernels/cuda/ranks/entries.cuh"
#include "kernels/cuda/ranks/selection_launch.h"
#ifdef WF_HAS_BEGIN
#include "kernels/common/segments.h"
#else
#define WF_RAGGED 0
#endif

struct wf_goal {
    int64_t segment, begin, length;
    int quantile;
};

WF_INLINE int64_t wf_goal_count(const wf_selection_launch &launch) {
    return wf_resolve_count(launch.segments) * (WF_FINDS_QUANTILES ? launch.quantiles : 1);
}

WF_INLINE wf_goal wf_goal_at(const wf_state *s, const wf_selection_launch &launch, int64_t number) {
    const int quantile = WF_FINDS_QUANTILES ? (int)wf_split_off(&number, launch.quantiles) : 0;
    const int64_t count = wf_resolve_count(launch.count);
#if WF_OF_COLUMNS
    const int64_t length = wf_segment_at(s, number, count).length;
    return {number, wf_top_of_column(number, length, launch.step), length, quantile};
#elif defined(WF_HAS_BEGIN)
    const wf_segment segment = wf_segment_at(s, number, count);
    return {number, segment.begin, segment.length, quantile};
#else
    return {number, 0, count, quantile};
#endif
}

WF_INLINE wf_source wf_items_of(const wf_selection_launch &launch, const wf_goal &goal) {
    return {NULL, goal.begin, goal.length, launch.step};
}

#if WF_FINDS_QUANTILES
/* `present` counts the items that are not skipped. Without any, the last rank is before the first. */
WF_INLINE wf_ranks wf_wanted_ranks(const wf_selection_launch &launch, const wf_goal &goal, int64_t present) {
    return wf_place_of_quantile(launch.q[goal.quantile], launch.method, present).ranks;
}

WF_INLINE void wf_store_goal(const wf_state *s, const wf_selection_launch &launch, const wf_goal &goal, int64_t present,
                             bool has_nan, const wf_entry &lower, const wf_entry &upper) {
    const int64_t i = launch.first_result + goal.quantile * launch.segments.capacity + goal.segment;
    if (has_nan || lower.position >= goal.length || upper.position >= goal.length)
        return wf_store_no_quantile(s, i, launch.method, goal.segment);
    const double weight = wf_place_of_quantile(launch.q[goal.quantile], launch.method, present).weight;
    const wf_source items = wf_items_of(launch, goal);
    wf_store_quantile(s, i, launch.method, weight, wf_load(s, wf_index_in(items, lower.position)),
                      wf_load(s, wf_index_in(items, upper.position)));
}
#else
WF_INLINE wf_ranks wf_wanted_ranks(const wf_selection_launch &launch, const wf_goal &, int64_t present) {
    return {0, (launch.k < present ? launch.k : present) - 1};
}

/* Pads the output where the entry does not exist. */
WF_INLINE void wf_store_ranked(const wf_state *s, const wf_selection_launch &launch, const wf_goal &goal, int64_t rank,
                               const wf_entry &entry) {
    const bool exists = entry.position < (uint64_t)goal.length;
    wf_value value = {};
    if (exists)
        value = wf_load_value(s, goal.begin + entry.position);
    value.field_0 = exists ? (int64_t)entry.position : -1;
    wf_store_value(s, goal.segment * launch.k + rank, value);
}
#endif
