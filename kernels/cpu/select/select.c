/* Select, partition and unique. A tile keeps a list for each part. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/compact_row.h"
#include "kernels/cpu/block/compaction.h"
#include "kernels/cpu/block/stream.h"

#if WF_HAS_SECOND
#define WF_PARTS 3
#elif WF_HAS_REST
#define WF_PARTS 2
#else
#define WF_PARTS 1
#endif

typedef struct wf_tile {
    size_t counts[WF_PARTS];
    wf_span spans[WF_PARTS];
    wf_item lists[WF_PARTS][WF_TILE] WF_ALIGNED(128);
} wf_tile;

WF_INLINE void wf_compact_whole_row(const wf_state *s, wf_tile *tile, size_t *counts, int64_t i, int n, bool dense) {
    wf_item items[WF_ROW];
    wf_marks firsts = {0}, seconds = {0};
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++) {
        const wf_item item = items[j] = wf_load_either(s, i + j, dense);
#if WF_HAS_KEY
        const wf_key key = wf_load_key_either(s, i + j, dense);
#else
        const wf_key key = item;
#endif
#if WF_HAS_EQUAL
        firsts.at[j] = wf_begins_run(s, i + j, key, dense);
#else
        firsts.at[j] = wf_passes(s, key);
#endif
#if WF_HAS_SECOND
        seconds.at[j] = !firsts.at[j] && wf_passes_second(s, key);
#endif
    }
    const wf_mask first = wf_mask_of(&firsts), second = wf_mask_of(&seconds), all = ~(wf_mask)0 >> (32 - n);
    const wf_mask masks[] = {[WF_OUT] = first, [WF_REST] = all & ~first & ~second, [WF_SECOND] = second};
    for (int part = 0; part < WF_PARTS; part++)
        counts[part] = wf_compact(tile->lists[part], counts[part], items, masks[part], sizeof(wf_item));
}

WF_OUTLINE void wf_compact_any_row(wf_state_pointer s, wf_tile *restrict tile, int64_t i, int n) {
    wf_compact_whole_row(s, tile, tile->counts, i, n, false);
}

WF_INLINE void wf_fill(const wf_state *s, wf_tile *tile, int64_t i, int64_t end) {
    for (; i < end; i += WF_ROW) {
        size_t counts[WF_PARTS]; /* in registers */
        memcpy(counts, tile->counts, sizeof counts);
        for (; wf_is_dense_row(s, i, wf_least(WF_ROW, end - i)); i += WF_ROW) {
            wf_prefetch(s, i, WF_ROW);
            wf_compact_whole_row(s, tile, counts, i, WF_ROW, true);
        }
        memcpy(tile->counts, counts, sizeof counts);
        if (i < end)
            wf_compact_any_row(s, tile, i, wf_least(WF_ROW, end - i));
    }
}

/* Frees `slots` past the end of each new list. */
WF_INLINE void wf_make_way(const wf_state *s, wf_tile *tile, size_t slots, bool streaming) {
    wf_drain(s, tile->lists[WF_OUT], &tile->spans[WF_OUT], tile->counts[WF_OUT] + slots, streaming);
#if WF_HAS_REST
    wf_drain_rest(s, tile->lists[WF_REST], &tile->spans[WF_REST], tile->counts[WF_REST] + slots);
#endif
#if WF_HAS_SECOND
    wf_drain_second(s, tile->lists[WF_SECOND], &tile->spans[WF_SECOND], tile->counts[WF_SECOND] + slots);
#endif
}

static void wf_exchange(wf_state_pointer s, wf_tile *restrict tile, int64_t old_begin, size_t old_count,
                        int64_t new_begin, size_t new_count, bool large) {
    const bool streaming = large && wf_can_stream(s);
    memset(tile->counts, 0, sizeof tile->counts);
    for (size_t at = 0; at < new_count; at += WF_TURN) {
        if (old_count)
            wf_make_way(s, tile, WF_TURN, streaming);
        wf_fill(s, tile, new_begin + at, new_begin + wf_least(at + WF_TURN, new_count));
    }
    if (old_count)
        wf_make_way(s, tile, WF_TILE, streaming);
    if (streaming)
        wf_stream_fence();
}

static void wf_link(wf_state_pointer s, wf_tile *tile, int64_t begin, size_t count, wf_ledger *ledger) {
    for (int part = 0; part < WF_PARTS; part++)
        tile->spans[part] = wf_claim(ledger, part, tile->counts[part]);
}

static void wf_finish(wf_state_pointer s, const wf_ledger *ledger) {
    wf_store_tally(s, 0, ledger->counts[WF_OUT]);
    wf_check_room(&s->faults, WF_OUT_IS_SHORT, ledger->counts[WF_OUT], ledger->rooms[WF_OUT]);
#if WF_HAS_SECOND
    wf_store_second_tally(s, 0, ledger->counts[WF_SECOND]);
    wf_check_room(&s->faults, WF_SECOND_IS_SHORT, ledger->counts[WF_SECOND], ledger->rooms[WF_SECOND]);
#endif
#if WF_HAS_REST
    wf_check_room(&s->faults, WF_REST_IS_SHORT, ledger->counts[WF_REST], ledger->rooms[WF_REST]);
#endif
}

WF_EXPORT_COMPACTION
