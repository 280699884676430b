/* What precedes a thread's stretch of a tile. The thread scans its items from `item`, if that is `present`, and passes
 * each result up to its first head through `around`. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/look_back.cuh"
#include "kernels/cuda/block/rising.cuh"
#include "kernels/cuda/block/total.cuh"
#include "kernels/cuda/block/warp.cuh"

/* A thread's share of its tile. */
struct wf_thread_share {
    int warp;
    bool is_whole;
    int items;
};

#if WF_RISES
/* Lanes are folded this many at a time: fewer would add more to each result, and more would take more shuffles. */
enum { WF_LANE_RADIX = 8, WF_LANE_LEVELS = 2 };

struct wf_before : wf_addends<WF_LANE_LEVELS + 3> {
    wf_item item = wf_nothing;
    bool present = true;
};

template <class SCAN>
WF_INLINE void wf_scan_from_before(const wf_state *s, const wf_scan_launch &launch, const wf_place &place,
                                   wf_thread_share share, wf_total scanned, wf_total *warp_totals, SCAN scan) {
    const int lane = wf_lane(), warp = share.warp;
    wf_before before;
    WF_UNROLL
    for (int level = 0, span = 1; level < WF_LANE_LEVELS; level++, span *= WF_LANE_RADIX) {
        const int first = lane & -(span * WF_LANE_RADIX), rank = (lane - first) / span;
        wf_maybe lanes = {wf_shuffle(scanned, first + span - 1), rank > 0};
        WF_UNROLL
        for (int k = 1; k < WF_LANE_RADIX - 1 && (k + 1) * span < 32; k++) {
            const wf_total next = wf_shuffle(scanned, first + (k + 1) * span - 1);
            if (k < rank)
                lanes.item = wf_join(s, lanes.item, next);
        }
        before.set(level, lanes);
        if (lanes.present)
            scanned = wf_join(s, lanes.item, scanned);
    }
    if (lane == 31)
        warp_totals[warp] = scanned;
    wf_sync_block();

    wf_total total = {};
    const wf_maybe warps = wf_fold_warps(s, warp_totals, warp, true, place.posts, &total);
    before.look_back(s, launch, place, WF_WARPS - 1 - warp, warps, total, warp_totals + WF_WARPS);
    if (share.items)
        scan(before);
}
#else
struct wf_before {
    wf_item item;
    bool present;

    WF_INLINE const wf_item &around(const wf_item &own) {
        return own;
    }
};

/* For the block. `own` is the total of this thread's stretch, if that is whole. Calls scan(before) if it has items. */
template <class SCAN>
WF_INLINE void wf_scan_from_before(const wf_state *s, const wf_scan_launch &launch, const wf_place &place,
                                   wf_thread_share share, const wf_total &own, wf_total *warp_totals, SCAN scan) {
    const int lane = wf_lane(), warp = share.warp;
    const wf_total scanned = wf_warp_scan(s, own, share.is_whole);
    if (lane == 31)
        warp_totals[warp] = scanned;
    const wf_total earlier_lanes = wf_shuffle(scanned, lane - 1);
    wf_sync_block();

    wf_total total = {};
    wf_maybe within = wf_fold_warps(s, warp_totals, warp, share.items, place.posts, &total);
    if (lane && share.items)
        wf_append(s, &within, earlier_lanes);
    wf_maybe before = wf_look_back(s, launch, place, WF_WARPS - 1 - warp, total, warp_totals + WF_WARPS);
    if (!share.items)
        return;
    if (within.present)
        wf_append(s, &before, within.item);
    scan(wf_before{wf_tail_of(before.item), before.present && wf_is_open(before.item)});
}
#endif
