/* What each block of a reduce by index takes. The first `cuts * slices` tasks each have the parts of heavy buckets that
 * lie between two cuts. Then there is a task for each cell, which has work if its bucket is light. */
#pragma once
#include "kernels/cuda/groups/index_entries.cuh"

struct wf_share {
    int64_t first; /* among the bucket's items */
    int items;
    int part, parts; /* 0 parts if there is nothing to do, and 1 for a whole cell */
    int first_side;  /* of the bucket's first part; the others are on side 0 */
    uint32_t least;  /* the cell's results */
    int results;
    wf_bucket parent;
    int digit; /* of the second pass */
};

WF_INLINE int wf_sides_of(const wf_index_route &route, uint32_t task) {
    return task < wf_cut_tasks(&route) ? wf_parts_of_cut(route.passes) : 1;
}

/* For a warp. Side 0 of a task is in the bucket that has its first item, and side 1 in any other that has its last. */
WF_INLINE wf_share wf_share_of(const wf_by_index_launch &launch, const wf_index_route &route, uint32_t task, int side) {
    const bool is_cut = task < wf_cut_tasks(&route);
    const uint32_t among = is_cut ? task : task - wf_cut_tasks(&route), number = among / route.slices;
    const int64_t begin = number * route.cut_items;
    wf_share share = {};
    wf_bucket bucket = {0, 0, route.count};
    const int64_t item = side ? begin + route.cut_items - 1 : begin;
    WF_NO_UNROLL
    for (int pass = 0; pass < route.passes; pass++) {
        const int wanted = pass ? number & ((1 << route.second_bits) - 1) : number >> route.second_bits;
        const int64_t before = bucket.before;
        bucket =
            wf_find_bucket<WF_DIGITS / 32>(launch.runs[pass].totals + (bucket.number << route.second_bits),
                                           pass ? 1 << route.second_bits : route.parents, [&](const wf_bucket &b) {
                                               return is_cut ? b.before + b.items > item - before : b.number == wanted;
                                           });
        if (bucket.number < 0)
            return share;
        bucket.before += before;
        if (pass)
            share.digit = bucket.number;
        else
            share.parent = bucket;
    }
    const uint32_t bucket_number = (share.parent.number << route.second_bits) + share.digit;
    share.least = (bucket_number << route.bucket_bits) + among % route.slices * route.slots;
    share.results = wf_within((int64_t)route.results - share.least, route.slots);
    /* The first cell has work even without results: it must find that the indices are out of range. */
    if (is_cut != (bucket.items > route.cut_items) || (side && bucket.before <= begin) ||
        (!share.results && share.least))
        return share;
    share.parts = 1;
    share.items = (int)bucket.items;
    if (is_cut) {
        const int64_t first_cut = bucket.before / route.cut_items;
        share.part = (int)(number - first_cut);
        share.parts = (int)(wf_divide_up(bucket.before + bucket.items, route.cut_items) - first_cut);
        share.first_side = bucket.before > first_cut * route.cut_items;
        share.first = wf_greatest(begin - bucket.before, 0);
        share.items = (int)(wf_least(begin + route.cut_items - bucket.before, bucket.items) - share.first);
    }
    return share;
}
