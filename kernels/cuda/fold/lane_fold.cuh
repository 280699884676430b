/* A lane's part of a reduce: up to WF_GRAIN packs, which lie `step` items apart. It folds the same items in the same
 * order however it loads them. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/block/running.cuh"

enum {
    WF_LANE_ITEMS = WF_GRAIN * WF_PACK,
    /* A lane's packs are interleaved with those of its team if order is free, and adjacent if not. */
    WF_LANE_STEP = WF_COMMUTATIVE ? WF_PACK : WF_LANE_ITEMS
};

WF_INLINE int wf_pack_step(int team) {
    return WF_COMMUTATIVE ? team * WF_PACK : WF_PACK;
}

/* How many of a team's `items`, at most WF_LANE_ITEMS for each, are this member's. The team is a power of two. */
WF_INLINE int wf_lane_share(int items, int member, int team) {
    const int past_start = items - member * WF_LANE_STEP, step = wf_pack_step(team);
    if (!WF_COMMUTATIVE || past_start < 0)
        return wf_within(past_start, WF_LANE_ITEMS);
    return (past_start >> wf_trailing_zeros32(step)) * WF_PACK + wf_within(past_start & (step - 1), WF_PACK);
}

/* The members that have any of them. */
WF_INLINE int wf_busy_lanes(int items, int team) {
    return wf_within((uint32_t)(items + WF_LANE_STEP - 1) / WF_LANE_STEP, team);
}

/* Folds the first `share` items of the walk, which are at least 1. */
WF_INLINE wf_item wf_fold_lane(const wf_state *s, const wf_pack_walk &walk, int share) {
    const int whole = (uint32_t)share / WF_PACK, step = (int)walk.step;
    wf_running running = {};
    WF_UNROLL_BY(WF_GRAIN <= 2 * WF_BATCH ? 2 : 1)
    for (int lead = 0; lead < WF_GRAIN && lead < whole; lead += WF_BATCH) {
        wf_pack_walk batch = walk;
        batch.first += lead * step;
        wf_in_pack packs[WF_BATCH];
        wf_fetch_batch<WF_BATCH>(s, batch, whole - lead, packs);
        WF_UNROLL
        for (int b = 0; b < WF_BATCH; b++) {
            if (b && lead + b >= whole)
                break;
            WF_UNROLL
            for (int j = 0; j < WF_PACK; j++)
                running.enter(s, lead || b || j, wf_load_fetched(s, batch.first + b * step + j, &packs[b], j),
                              (lead + b) * WF_PACK + j);
        }
    }
    WF_UNROLL_BY(WF_PACK < 4 ? 1 : 3)
    for (int k = whole * WF_PACK; WF_PACK > 1 && WF_RARELY(k < share); k++)
        running.enter(s, k, wf_load(s, walk.first + (whole * (step - WF_PACK) + k)), k);
    return running.result(walk.first + ((uint32_t)running.number / WF_PACK * (step - WF_PACK) + running.number));
}
