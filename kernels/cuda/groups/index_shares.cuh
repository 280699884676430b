/* What each warp of a reduce by index takes. The first `cuts * slices` tasks are parts of heavy cells, and then there
 * is a task for each cell, which has work if that is light. */
#pragma once
#include "kernels/cuda/groups/index_entries.cuh"

struct wf_share {
    int part, parts; /* 0 parts if there is nothing to do */
    int64_t first;   /* among the bucket's items */
    int items;
    uint32_t least; /* the cell's results */
    int results;
    wf_bucket parent;
    int digit; /* of the second pass */
};

WF_INLINE int wf_part_tasks(const wf_index_route &route) {
    return route.cuts * route.slices;
}

/* For a warp. */
WF_INLINE wf_share wf_share_of(const wf_by_index_launch &launch, const wf_index_route &route, uint32_t task) {
    const bool is_cut = task < (uint32_t)wf_part_tasks(route);
    const uint32_t among = is_cut ? task : task - wf_part_tasks(route), number = among / route.slices;
    const int64_t cut = number * route.cut_items;
    wf_share share = {};
    wf_bucket bucket = {0, 0, route.count};
    /* The bucket that has the cut, or the number; one pass after the other. */
    WF_NO_UNROLL
    for (int pass = 0; pass < route.passes; pass++) {
        const int wanted = pass ? number & ((1 << route.second_bits) - 1) : number >> route.second_bits;
        const wf_bucket above = bucket;
        bucket = wf_find_bucket<WF_DIGITS / 32>(launch.runs[pass].totals + (above.number << route.second_bits),
                                                pass ? 1 << route.second_bits : route.parents, [&](const wf_bucket &b) {
                                                    return is_cut ? b.before + b.items > cut - above.before
                                                                  : b.number == wanted;
                                                });
        if (bucket.number < 0)
            return share;
        if (pass) {
            share.digit = bucket.number;
            bucket.before += above.before;
        } else {
            share.parent = bucket;
        }
    }
    const uint32_t bucket_number = (share.parent.number << route.second_bits) + share.digit;
    share.least = (bucket_number << route.bucket_bits) + among % route.slices * route.slots;
    share.results = wf_within((int64_t)route.results - share.least, route.slots);
    /* The first cell has work even without results: it must find that the indices are out of range. */
    const bool is_heavy = bucket.items > route.cut_items, has_cut = cut < bucket.before + bucket.items;
    if ((is_cut ? !is_heavy || !has_cut : is_heavy) || (!share.results && share.least))
        return share;
    share.parts = 1;
    share.items = (int)bucket.items;
    if (is_cut) {
        const int64_t first_cut = wf_divide_up(bucket.before, route.cut_items);
        share.part = (int)(number - first_cut);
        share.parts = (int)(wf_divide_up(bucket.before + bucket.items, route.cut_items) - first_cut);
        const int64_t each = wf_divide_up(bucket.items, 32 * (int64_t)share.parts) * 32;
        share.first = wf_least(share.part * each, bucket.items);
        share.items = (int)wf_least(each, bucket.items - share.first);
    }
    return share;
}
