/* Reduce in one launch. Each warp folds its tiles, each block posts its total, and the last block folds the totals in
 * order. Only that block ever waits, and none waits for it.
 *
 * The number of blocks that work follows from the count and WF_MAX_BLOCKS, not from the card, and a lane folds the same
 * items in the same order whether or not it can load them wide. That fixes the grouping. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/slots.cuh"
#include "kernels/cuda/block/warp.cuh"
#include "kernels/cuda/fold/lane_fold.cuh"

enum {
    WF_TILE = 32 * WF_LANE_ITEMS,
    WF_MAX_WARPS = WF_MAX_BLOCKS * WF_WARPS,
    /* As many as the registers hold. */
    WF_TOTALS_EACH = WF_ITEM_BYTES <= 16 ? 8 / WF_SLOT_PAIRS : 1
};
static_assert(WF_GROUP % WF_TOTALS_EACH == 0, "a lane's slots must lie in one group");

/* Folds this warp's tiles into its first `*lanes` lanes, in order. */
WF_INLINE wf_item wf_fold_tiles(const wf_state *s, int64_t count, int64_t tiles, int warp_in_block, int *lanes) {
    const int64_t warp = (int64_t)wf_block() * WF_WARPS + warp_in_block;
    int64_t tile = warp, end = tiles, step = WF_MAX_WARPS;
    if (!WF_COMMUTATIVE && tiles > WF_MAX_WARPS) {
        tile = warp * tiles / WF_MAX_WARPS;
        end = (warp + 1) * tiles / WF_MAX_WARPS;
        step = 1;
    }
    const bool wide = wf_in_is_wide(s);
    wf_item total = {};
    *lanes = 0;
    WF_NO_UNROLL
    for (; tile < end; tile += step) {
        int share = WF_LANE_ITEMS, busy = 32;
        if (WF_RARELY(count - tile * WF_TILE < WF_TILE)) {
            const int items = (int)(count - tile * WF_TILE);
            share = wf_lane_share(items, wf_lane(), 32);
            busy = wf_busy_lanes(items, 32);
        }
        wf_item x = {};
        if (share)
            x = wf_fold_lane(s, {tile * WF_TILE + wf_lane() * WF_LANE_STEP, wf_pack_step(32), WF_PACK, wide, count},
                             share);
        if (!WF_COMMUTATIVE)
            x = wf_shuffle(wf_warp_scan(s, x, share != 0), busy - 1);
        if (share)
            total = *lanes ? wf_combine(s, total, x) : x;
        if (!*lanes)
            *lanes = WF_COMMUTATIVE ? busy : 1;
    }
    return total;
}

/* For one warp: waits for the totals of the first `blocks` slots, or of as many as it can take at once, and gives every
 * lane their fold. A lane takes adjacent ones. */
WF_INLINE wf_item wf_fold_slots(const wf_state *s, char *slots, int blocks) {
    const int mine = blocks - wf_lane() * WF_TOTALS_EACH;
    const uint64_t *slot = wf_slot(slots, wf_lane() * WF_TOTALS_EACH);
    wf_words totals[WF_TOTALS_EACH] = {};
    /* A lane reads all its slots, used or not: behind a branch, each read would wait for the one before. */
    for (bool lacking = mine > 0; lacking; wf_pause()) {
        lacking = false;
        WF_UNROLL
        for (int k = 0; k < WF_TOTALS_EACH; k++)
            lacking |= (wf_peek(slot + WF_SLOT_STEP * k, &totals[k]) == WF_EMPTY) & (k < mine);
    }
    wf_item total = wf_total_of(totals[0]);
    WF_UNROLL
    for (int k = 1; k < WF_TOTALS_EACH; k++) {
        if (k < mine)
            total = wf_combine(s, total, wf_total_of(totals[k]));
    }
    return wf_shuffle(wf_warp_scan(s, total, mine > 0), wf_within((blocks - 1) / WF_TOTALS_EACH, 31));
}

constexpr int wf_log2(int x) {
    return x > 1 ? 1 + wf_log2(x / 2) : 0;
}

WF_KERNEL(wf_reduce, WF_THREADS, WF_RESIDENT, wf_launch) {
    const wf_state *s = &state;
    const int64_t count = wf_resolve_count(launch.count), tiles = (int64_t)((uint64_t)(count + WF_TILE - 1) / WF_TILE);
    const int block = (int)wf_block(), blocks = wf_within((tiles + WF_WARPS - 1) / WF_WARPS, WF_MAX_BLOCKS);
    const int lane = wf_lane(), warp = wf_warp(), warps = wf_within(tiles - block * WF_WARPS, WF_WARPS);
    if (warp == WF_WARPS - 1 && wf_blocks() > 1)
        wf_warm_slot(wf_slot(launch.scratch.zeroed, block));
    wf_zero_stale(launch.scratch);

    int lanes;
    wf_item total = wf_fold_tiles(s, count, tiles, warp, &lanes);
    if (WF_COMMUTATIVE)
        total = wf_warp_scan(s, total, lane < lanes);
    wf_item *warp_totals = (wf_item *)wf_shared_memory();
    if (lane == lanes - 1)
        warp_totals[warp] = total;
    wf_sync_block();
    if (warp != 0)
        return;
    if (lane < warps)
        total = warp_totals[lane];
    total = wf_warp_scan<wf_log2(WF_WARPS)>(s, total, lane < warps);

    if (blocks > 1) {
        if (lane == warps - 1)
            wf_post(wf_slot(launch.scratch.zeroed, block), total, WF_TOTAL);
        if (block != blocks - 1)
            return;
        WF_NO_UNROLL
        for (int done = 0; done < blocks; done += 32 * WF_TOTALS_EACH) {
            const wf_item more = wf_fold_slots(s, (char *)wf_slot(launch.scratch.zeroed, done), blocks - done);
            total = done ? wf_combine(s, total, more) : more;
        }
    }
    if (lane == warps - 1)
        wf_store(s, 0, WF_HAS_INIT ? wf_combine(s, wf_init(s), total) : total);
    else if (WF_RARELY(!count) && block == 0 && lane == 0)
        wf_store(s, 0, wf_init(s));
}
