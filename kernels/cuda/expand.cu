/* Repeat, and the copy of ranges. A position counts the items of all ranges, one after another. One kernel sums each
 * tile of lengths, and a second scans the sums. In the third, blocks take equal pieces of the work, in which a tile
 * weighs WF_TILE besides its output, and scan the lengths of their tiles anew in shared memory. */
enum {
    WF_BATCH = 32 * WF_ITEMS_AT_ONCE,
    /* From this length on, a warp writes a range on its own. */
    WF_LONG = WF_BATCH * WF_ITEM_BYTES <= 2048 ? WF_BATCH : 2047 / WF_ITEM_BYTES + 1,
    WF_ROW = WF_LONG < 32 ? WF_LONG : 32,
    WF_LONGEST = (1 << 30) / WF_ITEM_BYTES
};

WF_INLINE int64_t wf_lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

WF_INLINE int64_t wf_lengths_through(int64_t x) {
    WF_UNROLL
    for (int distance = 1; distance < 32; distance *= 2) {
        const int64_t left = wf_shuffle_length(x, wf_lane() - distance);
        x = wf_add_lengths(x, wf_lane() >= distance ? left : 0);
    }
    return x;
}

/* For a block: sets ends[k] to `start` plus length(0) to length(k), for k below `n`. A warp takes adjacent rows. */
template <int WARPS, class LENGTH>
WF_INLINE void wf_scan_lengths(int64_t *ends, int64_t n, int64_t start, int64_t *warp_sums, LENGTH length) {
    const int warp = wf_warp(), lane = wf_lane();
    const int64_t share = (n + WARPS * 32 - 1) / (WARPS * 32) * 32, stop = wf_lesser((warp + 1) * share, n);
    int64_t sum = 0;
    WF_UNROLL_BY(4)
    for (int64_t k = warp * share + lane; k < stop; k += 32)
        sum = wf_add_lengths(sum, ends[k] = length(k));
    sum = wf_lengths_through(sum);
    if (lane == 31)
        warp_sums[warp] = sum;
    wf_sync_block();
    start = wf_add_lengths(start, wf_shuffle_length(wf_lengths_through(lane < warp ? warp_sums[lane] : 0), 31));
    int64_t next = warp * share + lane < stop ? ends[warp * share + lane] : 0;
    WF_NO_UNROLL
    for (int64_t k = warp * share + lane; k - lane < stop; k += 32) {
        const int64_t own = next;
        next = k + 32 < stop ? ends[k + 32] : 0;
        const int64_t end = wf_add_lengths(start, wf_lengths_through(own));
        if (k < stop)
            ends[k] = end;
        start = wf_shuffle_length(end, 31);
    }
    wf_sync_block();
}

WF_INLINE int64_t wf_tiles_of(int64_t count) {
    return (count + WF_TILE - 1) / WF_TILE;
}

#if WF_IN_PART(0)
/* A warp for each tile. */
WF_KERNEL(wf_sum_tiles, WF_THREADS, 0, wf_expand_launch) {
    wf_admit_next_launch();
    const int64_t count = wf_resolve_count(launch.count), source = wf_resolve_count(launch.source);
    WF_NO_UNROLL
    for (int64_t t = (int64_t)wf_block() * WF_WARPS + wf_warp(); t * WF_TILE < count; t += wf_blocks() * WF_WARPS) {
        const int n = wf_within(count - t * WF_TILE, WF_TILE);
        int64_t sum = 0;
        WF_UNROLL_BY(4)
        for (int k = wf_lane(); k < n; k += 32)
            sum = wf_add_lengths(sum, wf_range_at(&state, t * WF_TILE + k, source, launch.room).length);
        sum = wf_lengths_through(sum);
        if (wf_lane() == 31)
            launch.starts[t + 1] = sum;
    }
}

/* One block. */
WF_KERNEL(wf_scan_tiles, WF_SCAN_THREADS, 1, wf_expand_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    int64_t *starts = launch.starts;
    const int64_t tiles = wf_tiles_of(wf_resolve_count(launch.count));
    wf_scan_lengths<WF_SCAN_THREADS / 32>(starts + 1, tiles, 0, (int64_t *)wf_shared_memory(),
                                          [&](int64_t t) { return starts[t + 1]; });
    if (wf_thread() == 0) {
        starts[0] = 0;
        wf_report_total(&state, starts[tiles]);
    }
}
#endif

#if WF_IN_PART(1)
/* Range k of the tile has the positions from starts[k] up to starts[k + 1]. */
struct wf_tile {
    int64_t warp_sums[32], starts[WF_TILE + 1];
#ifdef WF_HAS_FROM
    int64_t from[WF_TILE], to[WF_TILE];
#endif
};

/* Where position `at` of range k is read and written, in a tile whose first range is `first`. */
WF_INLINE wf_range wf_locate(const wf_tile *tile, int64_t first, int k, int64_t at) {
#ifdef WF_HAS_FROM
    return {tile->from[k] + (at - tile->starts[k]), tile->to[k] + (at - tile->starts[k]), 0};
#else
    return {first + k, at, 0};
#endif
}

/* For a warp: writes `n` items of one range, in words. False if the iterators do not allow that. */
WF_INLINE bool wf_write_long(const wf_state *s, wf_range range, int n) {
#if !defined(WF_HAS_FROM) && WF_USES_PACKS
    const wf_item x = wf_load(s, range.from);
    const int head = wf_out_is_wide(s) ? wf_within(-range.to & (WF_PACK - 1), n) : n;
    const int end = head + (n - head) / WF_PACK * WF_PACK;
    WF_NO_UNROLL
    for (int k = head + wf_lane() * WF_PACK; k < end; k += 32 * WF_PACK) {
        wf_out_pack out;
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++)
            wf_store_packed(s, range.to + k + j, &out, j, x);
        wf_flush(s, range.to + k, &out);
    }
    WF_NO_UNROLL
    for (int k = wf_lane(); k < n - (end - head); k += 32)
        wf_store(s, range.to + (k < head ? k : k + end - head), x);
    return true;
#elif defined(WF_HAS_FROM) && defined(WF_IN_PLAIN) && defined(WF_OUT_PLAIN)
    const bool dense = s->WF_IN_PLAIN.stride == WF_ITEM_BYTES && s->WF_OUT_PLAIN.stride == WF_ITEM_BYTES;
    if (dense)
        wf_copy_bytes(s->WF_OUT_PLAIN.data + range.to * WF_ITEM_BYTES, s->WF_IN_PLAIN.data + range.from * WF_ITEM_BYTES,
                      n * WF_ITEM_BYTES);
    return dense;
#else
    return false;
#endif
}

/* For a warp: writes the positions from `at` up to `stop`, in a tile of `n` ranges. */
WF_INLINE void wf_write_positions(const wf_state *s, const wf_tile *tile, int64_t first, int n, int64_t at,
                                  int64_t stop) {
    const int lane = wf_lane();
    const auto begins_by = [&](int k, int64_t position) { return k < n && tile->starts[k] <= position; };
    int k = 0;
    WF_NO_UNROLL
    while (at < stop) {
        /* Lanes look 1 to 32 ranges ahead, after looking 32 times as far if need be. */
        if (begins_by(k + 32, at))
            k += 32 * wf_popcount(wf_ballot(begins_by(k + 32 * (lane + 1), at)));
        k += wf_popcount(wf_ballot(begins_by(k + lane + 1, at)));
        const int length = wf_within(wf_lesser(tile->starts[k + 1], stop) - at, WF_LONGEST);
        if (length >= WF_LONG && wf_write_long(s, wf_locate(tile, first, k, at), length)) {
            at += length;
            continue;
        }

        /* Each item searches the fewest ranges, a power of two, that reach past the batch. */
        const int items = wf_within(stop - at, WF_BATCH);
        const int span = 1 << wf_popcount(wf_ballot(lane < 16 && begins_by(k + (1 << lane), at + items - 1)));
        int own[WF_ITEMS_AT_ONCE] = {};
        WF_NO_UNROLL
        for (int step = span / 2; step; step /= 2) {
            WF_UNROLL
            for (int b = 0; b < WF_ITEMS_AT_ONCE; b++)
                own[b] += begins_by(k + own[b] + step, at + b * 32 + lane) ? step : 0;
        }
#if WF_ITEMS_AT_ONCE == 1 /* a wide item would wait in local memory */
        const wf_range place = wf_locate(tile, first, k + own[0], at + lane);
        if (lane < items)
            wf_store(s, place.to, wf_load(s, place.from));
#else
        wf_item values[WF_ITEMS_AT_ONCE] = {};
        WF_UNROLL
        for (int b = 0; b < WF_ITEMS_AT_ONCE; b++) {
            if (b * 32 + lane < items)
                values[b] = wf_load(s, wf_locate(tile, first, k + own[b], at + b * 32 + lane).from);
        }
        WF_UNROLL
        for (int b = 0; b < WF_ITEMS_AT_ONCE; b++) {
            if (b * 32 + lane < items)
                wf_store(s, wf_locate(tile, first, k + own[b], at + b * 32 + lane).to, values[b]);
        }
#endif
        at += items;
    }
}

WF_KERNEL(wf_expand, WF_THREADS, WF_RESIDENT, wf_expand_launch) {
    static_assert(WF_TILE <= 32 * 32, "a warp finds a range in two steps");
    const wf_state *s = &state;
    wf_await_earlier_launch();
    wf_tile *tile = (wf_tile *)wf_shared_memory();
    const int64_t count = wf_resolve_count(launch.count), source = wf_resolve_count(launch.source);
    const int64_t tiles = wf_tiles_of(count);
#ifdef WF_HAS_FROM
    const int64_t most = INT64_MAX / 2;
#else
    const int64_t most = launch.room;
#endif
    const auto start_of = [&](int64_t t) { return wf_lesser(launch.starts[t], most); };
    const int64_t work = start_of(tiles) + tiles * WF_TILE;
    const int64_t piece = (work / wf_blocks() / WF_LEAST_PIECE + 1) * WF_LEAST_PIECE, begin = piece * wf_block();
    if (begin >= work)
        return;
    int64_t t = 0;
    WF_NO_UNROLL
    for (int shift = (63 - wf_leading_zeros64(tiles)) / 5 * 5; shift >= 0; shift -= 5) {
        const int64_t probe = t + ((int64_t)(wf_lane() + 1) << shift);
        t += (int64_t)wf_popcount(wf_ballot(probe < tiles && start_of(probe) + probe * WF_TILE <= begin)) << shift;
    }

    WF_NO_UNROLL
    for (; t < tiles; t++) {
        const int64_t first = t * WF_TILE, start = start_of(t), mine = begin - first - WF_TILE;
        const int64_t low = start > mine ? start : mine, high = wf_lesser(mine + piece, start_of(t + 1));
        if (start >= mine + piece)
            break;
        if (low >= high)
            continue;
        const int n = wf_within(count - first, WF_TILE);
        if (wf_thread() == 0)
            tile->starts[0] = start;
        wf_scan_lengths<WF_WARPS>(tile->starts + 1, n, start, tile->warp_sums, [&](int64_t k) {
            const wf_range range = wf_range_at(s, first + k, source, launch.room);
#ifdef WF_HAS_FROM
            tile->from[k] = range.from;
            tile->to[k] = range.to;
#endif
            return range.length;
        });
        const int64_t share = (high - low + WF_WARPS * WF_ROW - 1) / (WF_WARPS * WF_ROW) * WF_ROW;
        const int64_t at = low + wf_warp() * share;
        wf_write_positions(s, tile, first, n, at, wf_lesser(at + share, high));
        wf_sync_block();
    }
}
#endif
