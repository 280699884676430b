/* What is sought in each segment, and how it is stored. */
#pragma once
#include "kernels/common/sampling.h"
#include "kernels/cuda/ranks/selection_launch.h"
#include "kernels/cuda/ranks/sources.cuh"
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
    return {{}, goal.length, goal.begin, launch.step};
}

#if WF_FINDS_QUANTILES
/* `present` counts the items that are not skipped. Without any, the last rank is before the first. */
WF_INLINE wf_ranks wf_wanted_ranks(const wf_selection_launch &launch, const wf_goal &goal, int64_t present) {
    return wf_place_of_quantile(launch.q[goal.quantile], launch.q_bits, launch.method, present).ranks;
}

WF_INLINE int64_t wf_result_of(const wf_selection_launch &launch, const wf_goal &goal) {
    return launch.first_result + goal.quantile * launch.segments.capacity + goal.segment;
}

/* Either zero comes back as +0.0. */
WF_INLINE wf_item wf_item_of(wf_image image) {
#if WF_ITEM_IS_REAL
    const wf_image sign = (wf_image)1 << (WF_IMAGE_BITS - 1);
    const wf_stored_image bits = (wf_stored_image)(image & sign ? image ^ sign : ~image);
    wf_item item;
    memcpy(&item, &bits, sizeof item);
    return item;
#else
    return (wf_item)(image - wf_image_of(0));
#endif
}

/* The entries do not exist if there is no result. */
WF_INLINE void wf_store_goal(const wf_state *s, const wf_selection_launch &launch, const wf_goal &goal, int64_t present,
                             const wf_entry &lower, const wf_entry &upper) {
    const int64_t i = wf_result_of(launch, goal);
    if (!wf_exists(upper))
        return wf_store_no_quantile(s, i, launch.method, goal.segment);
    const double weight = wf_place_of_quantile(launch.q[goal.quantile], launch.q_bits, launch.method, present).weight;
    wf_store_quantile(s, i, launch.method, weight, wf_item_of(lower.image), wf_item_of(upper.image));
}
#else
WF_INLINE wf_ranks wf_wanted_ranks(const wf_selection_launch &launch, const wf_goal &, int64_t present) {
    return {0, (launch.k < present ? launch.k : present) - 1};
}

/* It is padding if the entry does not exist. */
WF_INLINE wf_value wf_result_for(const wf_state *s, const wf_goal &goal, const wf_entry &entry) {
    const bool exists = entry.position < (uint64_t)goal.length;
    wf_value value = {};
    if (exists)
        value = wf_load_value(s, goal.begin + entry.position);
    value.field_0 = exists ? (int64_t)entry.position : -1;
    return value;
}

/* For a block: `results` from `rank` on, of which the list has the first `listed`. Small items are gathered together.
 */
WF_INLINE void wf_store_list(const wf_state *s, const wf_selection_launch &launch, const wf_goal &goal, int64_t rank,
                             const wf_entry *list, int listed, int results, int threads) {
    enum { AT_ONCE = WF_VALUE_BYTES <= 16 ? 3 : 1 };
    const int64_t first = goal.segment * launch.k + rank;
    WF_NO_UNROLL
    for (int done = wf_thread(); done < results; done += AT_ONCE * threads) {
        wf_value values[AT_ONCE];
        WF_UNROLL
        for (int j = 0; j < AT_ONCE; j++)
            values[j] = wf_result_for(s, goal, wf_entry_before(list, done + j * threads, listed));
        WF_UNROLL
        for (int j = 0; j < AT_ONCE; j++) {
            if (done + j * threads < results)
                wf_store_value(s, first + done + j * threads, values[j]);
        }
    }
}
#endif
