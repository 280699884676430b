/* Scan in one pass. A block stages a tile in shared memory; each thread folds a stretch of it; the block learns what
 * precedes the tile; and each thread scans its stretch in place. A thread works strictly from left to right, in chunks
 * of WF_CHUNK items that fill whole 16-byte words. */
typedef wf_run<wf_item, WF_CHUNK> wf_chunk;

struct wf_scan_header {
    uint64_t arrived[WF_WARPS];
    uint32_t ticket;
    bool has_prefix;
};
static_assert(sizeof(wf_scan_header) <= WF_SCAN_HEADER_BYTES, "the header outgrew its room");

/* Tickets go out in the order that blocks start, so a tile waits only for blocks that already run. A grid that fits on
 * the card at once needs none. */
WF_INLINE uint32_t wf_draw_tile(const wf_scan_launch &launch, wf_scan_header *header) {
    if (!launch.takes_tickets)
        return wf_block();
    if (wf_thread() == 0)
        header->ticket = wf_atomic_add_u32((uint32_t *)launch.scratch.zeroed, 1);
    wf_sync_block();
    return header->ticket;
}

/* `items` is at least 1. */
WF_INLINE wf_item wf_fold_stretch(const wf_state *s, const wf_item *stretch, int items) {
    wf_item total;
    int k = 1;
    if (WF_CHUNK > 1 && items >= WF_CHUNK) {
        wf_chunk chunk;
        chunk.read(stretch);
        total = chunk[0];
        WF_UNROLL for (k = 1; k < WF_CHUNK; k++)
            total = wf_combine(s, total, chunk[k]);
    } else {
        total = stretch[0];
    }
    WF_UNROLL_BY(WF_CHUNKS_UNROLLED) for (; k + WF_CHUNK <= items; k += WF_CHUNK) {
        wf_chunk chunk;
        chunk.read(stretch + k);
        WF_UNROLL for (int j = 0; j < WF_CHUNK; j++)
            total = wf_combine(s, total, chunk[j]);
    }
    WF_NO_UNROLL for (; WF_CHUNK > 1 && k < items; k++)
        total = wf_combine(s, total, stretch[k]);
    return total;
}

WF_INLINE void wf_scan_step(const wf_state *s, wf_item *running, wf_item *item) {
    const wf_item next = wf_combine(s, *running, *item);
    *item = WF_EXCLUSIVE ? *running : next;
    *running = next;
}

WF_INLINE void wf_scan_stretch(const wf_state *s, wf_maybe before, wf_item *stretch, int items) {
    int k = 0;
    if (!WF_HAS_INIT && !before.present) { /* the first item of all is its own result */
        before.item = stretch[0];
        WF_NO_UNROLL for (k = 1; k < WF_CHUNK && k < items; k++)
            wf_scan_step(s, &before.item, &stretch[k]);
    }
    WF_UNROLL_BY(WF_CHUNKS_UNROLLED) for (; k + WF_CHUNK <= items; k += WF_CHUNK) {
        wf_chunk chunk;
        chunk.read(stretch + k);
        WF_UNROLL for (int j = 0; j < WF_CHUNK; j++)
            wf_scan_step(s, &before.item, &chunk[j]);
        chunk.write(stretch + k);
    }
    WF_NO_UNROLL for (; WF_CHUNK > 1 && k < items; k++)
        wf_scan_step(s, &before.item, &stretch[k]);
}

/* For warp 0: turns the totals of the first `warps` warps into what precedes each. */
WF_INLINE void wf_find_warp_prefixes(const wf_state *s, const wf_scan_launch &launch, uint32_t tile, int warps,
                                     wf_item *warp_items, wf_scan_header *header) {
    const int lane = wf_lane();
    wf_item scanned = {};
    if (lane < warps)
        scanned = warp_items[lane];
    scanned = wf_warp_scan(s, scanned, warps);
    wf_maybe prefix = wf_look_back(s, launch, tile, wf_shuffle(scanned, warps - 1));
    const wf_item earlier_warps = wf_shuffle(scanned, lane - 1);
    if (lane == 0)
        header->has_prefix = prefix.present;
    else if (lane < warps)
        wf_append(s, &prefix, earlier_warps);
    if (lane < warps)
        warp_items[lane] = prefix.item;
}

WF_KERNEL(wf_scan, WF_THREADS, WF_RESIDENT, wf_scan_launch) {
    const wf_state *s = &state;
    wf_scan_header *header = (wf_scan_header *)wf_shared_memory();
    wf_item *warp_items = (wf_item *)(wf_shared_memory() + WF_SCAN_HEADER_BYTES);
    const int64_t count = wf_resolve_count(launch.count);
    const int stretch_items = WF_CHUNK * wf_scan_grain(count, WF_THREADS * WF_CHUNK, WF_SPREAD, WF_LEAST_GRAIN, WF_GRAIN);
    const int part_items = 32 * stretch_items, tile_items = WF_WARPS * part_items;
    const int lane = wf_lane(), warp = wf_warp();

    if (WF_PREFETCH_TILES && launch.takes_tickets) {
        const int64_t ahead = (launch.first_tile + wf_block() + WF_PREFETCH_TILES) * tile_items + warp * part_items;
        wf_prefetch_part(s, ahead, wf_within(count - ahead, part_items));
    }
    const uint32_t tile = wf_draw_tile(launch, header);
    wf_zero_stale(launch.scratch);
    const int64_t tile_first = (launch.first_tile + tile) * tile_items, first = tile_first + warp * part_items;
    if (tile_first >= count)
        return;
    const int items = wf_within(count - first, part_items), share = wf_within(items - lane * stretch_items, stretch_items);
    wf_item *part = (wf_item *)(wf_shared_memory() + wf_scan_tile_offset(WF_THREADS, WF_ITEM_BYTES)) + warp * part_items;
    wf_item *stretch = part + lane * stretch_items;

    wf_load_part(s, first, items, part, &header->arrived[warp]);
    wf_item scanned = {};
    if (share)
        scanned = wf_fold_stretch(s, stretch, share);
    const int lanes = wf_popcount(wf_ballot(share != 0));
    scanned = wf_warp_scan(s, scanned, lanes);
    if (lane == lanes - 1)
        warp_items[warp] = scanned;
    const wf_item earlier_lanes = wf_shuffle(scanned, lane - 1);

    wf_sync_block();
    if (warp == 0) {
        const int warps = wf_popcount(wf_ballot(lane < WF_WARPS && tile_first + lane * part_items < count));
        wf_find_warp_prefixes(s, launch, tile, warps, warp_items, header);
    }
    wf_sync_block();

    if (share) {
        wf_maybe before = {warp_items[warp], WF_HAS_INIT || warp || header->has_prefix};
        if (lane)
            wf_append(s, &before, earlier_lanes);
        wf_scan_stretch(s, before, stretch, share);
    }
    wf_store_part(s, first, items, part);
}
