/* Reduce in one launch. Each warp folds its tiles, each block posts its total, and the last block folds the totals in
 * order. Only that block ever waits, and none waits for it.
 *
 * The number of blocks that work follows from the count and WF_MAX_BLOCKS, not from the card, and a lane folds the same
 * items in the same order whether or not it can load them wide. That fixes the grouping. */
enum {
    WF_LANE_ITEMS = WF_GRAIN * WF_PACK,
    WF_TILE = 32 * WF_LANE_ITEMS,
    WF_MAX_WARPS = WF_MAX_BLOCKS * WF_WARPS,
    WF_TOTALS_EACH = (WF_MAX_BLOCKS + WF_THREADS - 1) / WF_THREADS,
    /* A lane's packs are interleaved with the others' if order is free, and adjacent if not. */
    WF_LANE_STEP = WF_COMMUTATIVE ? WF_PACK : WF_LANE_ITEMS,
    WF_PACK_STEP = WF_COMMUTATIVE ? 32 * WF_PACK : WF_PACK
};

/* How many of the first `items` items of a tile are this lane's. */
WF_INLINE int wf_lane_share(int items) {
    const int past_start = items - wf_lane() * WF_LANE_STEP;
    if (!WF_COMMUTATIVE || past_start < 0)
        return wf_within(past_start, WF_LANE_ITEMS);
    return past_start / WF_PACK_STEP * WF_PACK + wf_within(past_start % WF_PACK_STEP, WF_PACK);
}

/* Folds the first `share` items of the lane whose first item is `first`. The share is at least 1. */
WF_INLINE wf_item wf_fold_lane(const wf_state *s, int64_t first, int share, bool wide) {
    wf_item total;
    int done = wide ? share / WF_PACK * WF_PACK : 0;
    if (!WF_RARELY(!done)) {
        wf_in_pack packs[WF_GRAIN];
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            if (g * WF_PACK < done)
                wf_fetch(s, first + g * WF_PACK_STEP, &packs[g]);
        }
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            if (g && g * WF_PACK >= done)
                break;
            WF_UNROLL
            for (int j = 0; j < WF_PACK; j++) {
                const wf_item x = wf_load_packed(s, first + g * WF_PACK_STEP + j, &packs[g], j);
                total = g || j ? wf_combine(s, total, x) : x;
            }
        }
    } else {
        total = wf_load(s, first);
        done = 1;
    }
    WF_UNROLL_BY(WF_USES_PACKS ? 4 : 1)
    for (unsigned k = done; WF_RARELY(k < (unsigned)share); k++)
        total = wf_combine(s, total, wf_load(s, first + (k / WF_PACK * WF_PACK_STEP + k % WF_PACK)));
    return total;
}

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
            share = wf_lane_share(items);
            busy = wf_within((items + WF_LANE_STEP - 1) / WF_LANE_STEP, 32);
        }
        wf_item x = {};
        if (share)
            x = wf_fold_lane(s, tile * WF_TILE + wf_lane() * WF_LANE_STEP, share, wide);
        if (!WF_COMMUTATIVE)
            x = wf_shuffle(wf_warp_scan(s, x, share != 0), busy - 1);
        if (share)
            total = *lanes ? wf_combine(s, total, x) : x;
        if (!*lanes)
            *lanes = WF_COMMUTATIVE ? busy : 1;
    }
    return total;
}

/* Waits for the blocks' totals. Each thread folds WF_TOTALS_EACH adjacent ones. */
WF_INLINE wf_item wf_gather_totals(const wf_state *s, char *slots, int blocks) {
    const int first = wf_thread() * WF_TOTALS_EACH;
    wf_words totals[WF_TOTALS_EACH] = {};
    for (;; wf_pause()) {
        bool whole = true;
        WF_UNROLL
        for (int k = 0; k < WF_TOTALS_EACH; k++) {
            if (first + k < blocks)
                whole &= wf_peek(wf_slot(slots, first + k), &totals[k]) != WF_EMPTY;
        }
        if (whole)
            break;
    }
    wf_item total = wf_item_of(totals[0]);
    WF_UNROLL
    for (int k = 1; k < WF_TOTALS_EACH; k++) {
        if (first + k < blocks)
            total = wf_combine(s, total, wf_item_of(totals[k]));
    }
    return total;
}

constexpr int wf_log2(int x) {
    return x > 1 ? 1 + wf_log2(x / 2) : 0;
}

/* Folds the first `lanes` lanes of each of the first `warps` warps. The result is in thread `warps - 1`. */
WF_INLINE wf_item wf_fold_block(const wf_state *s, wf_item x, int lanes, int warp, int warps) {
    wf_item *warp_totals = (wf_item *)wf_shared_memory();
    const int lane = wf_lane();
    x = wf_warp_scan(s, x, lane < lanes);
    if (lane == lanes - 1)
        warp_totals[warp] = x;
    wf_sync_block();
    if (warp != 0)
        return x;
    if (lane < warps)
        x = warp_totals[lane];
    return wf_warp_scan<wf_log2(WF_WARPS)>(s, x, lane < warps);
}

WF_KERNEL(wf_reduce, WF_THREADS, WF_RESIDENT, wf_launch) {
    const wf_state *s = &state;
    const int64_t count = wf_resolve_count(launch.count), tiles = (int64_t)((uint64_t)(count + WF_TILE - 1) / WF_TILE);
    const int block = (int)wf_block(), blocks = wf_within((tiles + WF_WARPS - 1) / WF_WARPS, WF_MAX_BLOCKS);
    const int warp = wf_warp();
    if (warp == WF_WARPS - 1 && wf_blocks() > 1)
        wf_warm_slot(wf_slot(launch.scratch.zeroed, block));
    wf_zero_stale(launch.scratch);
    int lanes, warps = wf_within(tiles - block * WF_WARPS, WF_WARPS);
    wf_item total = wf_fold_tiles(s, count, tiles, warp, &lanes);

    /* The last block goes round twice: a second copy of the fold would cost a small call its instruction fetches. */
    WF_NO_UNROLL
    for (bool last_round = blocks == 1; block < blocks; last_round = true) {
        total = wf_fold_block(s, total, lanes, warp, warps);
        if (wf_thread() == warps - 1 && last_round)
            wf_store(s, 0, WF_HAS_INIT ? wf_combine(s, wf_init(s), total) : total);
        else if (wf_thread() == warps - 1)
            wf_post(wf_slot(launch.scratch.zeroed, block), total, WF_TOTAL);
        if (last_round || block != blocks - 1)
            break;
        wf_sync_block();
        total = wf_gather_totals(s, launch.scratch.zeroed, blocks);
        const int threads = (blocks + WF_TOTALS_EACH - 1) / WF_TOTALS_EACH;
        lanes = wf_within(threads - warp * 32, 32);
        warps = (threads + 31) / 32;
    }
    if (WF_RARELY(!count) && block == 0 && wf_thread() == 0)
        wf_store(s, 0, wf_init(s));
}
