/* A team is a power of two of adjacent lanes. */
#pragma once
#include "kernels/common/subtotals.h"
#include "kernels/cuda/block/loose.cuh"
#include "kernels/cuda/block/warp.cuh"

/* For a warp. The first `holders` members of each team have an item, and the first gets their fold. */
WF_INLINE wf_item wf_fold_team(const wf_state *s, wf_item x, int holders, int team) {
    const int lane = wf_lane(), after = holders - (lane & (team - 1));
    WF_NO_UNROLL
    for (int distance = 1; distance < team; distance *= 2) {
        const wf_item right = wf_shuffle(x, lane + distance);
        if (distance < after)
            x = wf_combine(s, x, right);
    }
    return x;
}

/* For a warp: gives its first lane the fold of `count` totals, of which each lane takes adjacent ones. */
WF_INLINE wf_item wf_fold_totals(const wf_state *s, const wf_item *totals, int count) {
    const int share = (count + 31) / 32, own = wf_within(count - wf_lane() * share, share);
    totals += wf_lane() * share;
    wf_subtotal subtotal = {};
    /* Each batch waits once for L2. */
    enum { BATCH = WF_ITEM_BYTES > 16 || WF_SUBTOTAL_LEVELS > 1 ? 1 : WF_ITEM_BYTES <= 4 ? 32 : 128 / WF_ITEM_BYTES };
    WF_NO_UNROLL
    for (int done = 0; done < own; done += BATCH) {
        wf_item batch[BATCH] = {};
        wf_for_wanted<BATCH>(own - done, [&](int b) { batch[b] = totals[done + b]; });
        wf_for_wanted<BATCH>(own - done, [&](int b) { wf_enter_subtotal(s, &subtotal, done || b, batch[b]); });
    }
    return wf_fold_team(s, wf_subtotal_value(s, &subtotal), wf_popcount(wf_ballot(own)), 32);
}
