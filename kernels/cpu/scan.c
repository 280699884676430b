/* A thread fills a buffer with a tile, scanned without regard to what precedes it; learns the tile's prefix from the
 * thread before it; and drains the buffer to the output, joining the prefix to every item. Draining one tile and
 * filling the next alternate block by block, so that memory is read and written at the same time.
 *
 * A tile is made of blocks, and a block of WF_WAYS runs, which are scanned side by side to hide the operator's latency.
 * Result = (prefix of the tile + earlier runs of the tile) + items of the run: small values meet large ones last. */
enum { WF_RUN = WF_BLOCK / WF_WAYS };

typedef struct wf_tile {
    wf_item items[WF_TILE];            /* each joined to those before it in its run */
    wf_item through[WF_TILE / WF_RUN]; /* the tile up to the end of each run */
    wf_item prefix;                    /* all before the tile */
} wf_tile;

WF_INLINE void wf_load_block(const wf_state *s, int64_t i, int n, wf_item *restrict items) {
    if (n == WF_BLOCK && wf_in_is_dense(s)) {
        const wf_in_pack in = wf_in_at(s, i);
        for (int j = 0; j < WF_BLOCK; j++)
            items[j] = wf_load_packed(s, i + j, &in, j);
    } else {
        for (int j = 0; j < n; j++)
            items[j] = wf_load(s, i + j);
    }
}

WF_INLINE void wf_store_block(const wf_state *s, int64_t i, int n, const wf_item *restrict items, bool streaming) {
    if (n == WF_BLOCK && wf_out_is_dense(s)) {
        wf_stage stage;
        wf_out_pack out = streaming ? wf_stage_pack(&stage) : wf_out_at(s, i);
        WF_INDEPENDENT
        for (int j = 0; j < WF_BLOCK; j++)
            wf_store_packed(s, i + j, &out, j, items[j]);
        if (streaming)
            wf_stream(s, i, &stage);
    } else {
        for (int j = 0; j < n; j++)
            wf_store(s, i + j, items[j]);
    }
}

WF_INLINE void wf_scan_runs(const wf_state *s, wf_item *items, int ways, int length) {
    wf_item sums[WF_WAYS];
    for (int way = 0; way < ways; way++)
        sums[way] = items[way * WF_RUN];
    for (int j = 1; j < length; j++)
        for (int way = 0; way < ways; way++)
            items[way * WF_RUN + j] = sums[way] = wf_join(s, sums[way], items[way * WF_RUN + j]);
}

/* Takes the `n` items from `begin + at` into the block at `at`. */
WF_OUTLINE void wf_fill_block(wf_state_pointer s, wf_tile *restrict tile, int64_t begin, int at, int n) {
    wf_load_block(s, begin + at, n, tile->items + at);
    if (n == WF_BLOCK)
        wf_scan_runs(s, tile->items + at, WF_WAYS, WF_RUN);
    for (int first = at; first < at + n; first += WF_RUN) {
        const int run = first / WF_RUN, length = (int)wf_least(at + n - first, WF_RUN);
        if (n < WF_BLOCK)
            wf_scan_runs(s, tile->items + first, 1, length);
        const wf_item total = tile->items[first + length - 1];
        tile->through[run] = run ? wf_join(s, tile->through[run - 1], total) : total;
    }
}

/* `seed` is all that precedes the block, and is left as all that precedes the next. */
WF_OUTLINE void wf_drain_block(wf_state_pointer s, const wf_tile *restrict tile, int64_t begin, int at, int n,
                               wf_item *restrict seed, bool streaming) {
    const bool has_prefix = WF_HAS_INIT || begin;
    wf_item results[WF_BLOCK + 1];
    for (int first = 0; first < n; first += WF_RUN) {
        const int length = (int)wf_least(n - first, WF_RUN);
        const wf_item *items = tile->items + at + first;
        if (has_prefix || at + first) {
            const wf_item left = *seed;
            if (WF_EXCLUSIVE)
                results[first] = left;
            for (int j = 0; j < length; j++)
                results[first + j + WF_EXCLUSIVE] = wf_join(s, left, items[j]);
        } else {
            memcpy(results, items, length * sizeof *items);
        }
        const wf_item through = tile->through[(at + first) / WF_RUN];
        *seed = has_prefix ? wf_join(s, tile->prefix, through) : through;
    }
    wf_store_block(s, begin + at, n, results, streaming);
}

/* Drains the tile that the buffer holds, and fills it with another. Either count may be 0. */
static void wf_scan_exchange(wf_state_pointer s, wf_tile *tile, int64_t old_begin, int old_count, int64_t new_begin,
                             int new_count, bool large) {
    const bool streaming = large && wf_can_stream(s);
    wf_item seed = tile->prefix;
    for (int at = 0; at < old_count || at < new_count; at += WF_BLOCK) {
        if (at < old_count)
            wf_drain_block(s, tile, old_begin, at, (int)wf_least(old_count - at, WF_BLOCK), &seed, streaming);
        if (at < new_count)
            wf_fill_block(s, tile, new_begin, at, (int)wf_least(new_count - at, WF_BLOCK));
    }
    if (streaming)
        wf_stream_fence();
}

/* Takes the tile's prefix from `carry`, and leaves the next tile's there. Tiles come here one at a time, in order. */
static void wf_scan_link(wf_state_pointer s, wf_tile *tile, int64_t begin, int count, wf_item *carry) {
    const wf_item total = tile->through[(count - 1) / WF_RUN];
    if (WF_HAS_INIT || begin) {
        tile->prefix = begin ? *carry : wf_init(s);
        *carry = wf_join(s, tile->prefix, total);
    } else {
        *carry = total;
    }
}

WF_ENTRY const struct {
    size_t buffer_bytes;
    __typeof__(wf_scan_exchange) *exchange;
    __typeof__(wf_scan_link) *link;
} wf_scan_kernel = {sizeof(wf_tile), wf_scan_exchange, wf_scan_link};
