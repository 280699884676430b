/* Select, partition and unique. A tile keeps a list for each part. */
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/compact_row.h"
#include "kernels/cpu/block/compaction.h"
#include "kernels/cpu/block/stream.h"
#include "kernels/cpu/block/views.h"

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

/* Of item `i + j`, from a view that starts at item `i` if there is one. */
WF_INLINE wf_key wf_key_at(const wf_state *s, const wf_view *view, int64_t i, int j) {
#if WF_HAS_KEY
    return view && WF_COPIES_ITEMS ? wf_load_key_packed(s, i + j, &view->pack, j) : wf_load_key(s, i + j);
#else
    return view ? wf_seen(s, *view, i, j) : wf_load(s, i + j);
#endif
}

/* `view` is a constant NULL, or shows the row and the item before it. */
WF_INLINE void wf_compact_row(const wf_state *s, wf_tile *tile, size_t *counts, const wf_view *view, int64_t i, int n) {
    wf_item items[WF_ROW];
    wf_marks firsts = {0}, seconds = {0};
#if WF_HAS_MARKING
    const wf_marking marking = wf_load_marking(s, 0);
    const int span_begin = marking.span[0] > i ? (int)wf_least(marking.span[0] - i, n) : 0;
    const int span_end = marking.span[1] > i ? (int)wf_least(marking.span[1] - i, n) : 0;
#endif
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++) {
        const wf_item item = items[j] = view ? wf_seen(s, *view, i, j) : wf_load(s, i + j);
#if WF_HAS_KEY
        const wf_key key = wf_key_at(s, view, i, j);
#else
        const wf_key key = item;
#endif
#if WF_HAS_EQUAL
        firsts.at[j] = (!view && i + j == 0) || !wf_equal(s, wf_key_at(s, view, i, j - 1), key);
#elif WF_HAS_MARKING
        firsts.at[j] = j >= span_begin && j < span_end && wf_passes(s, key);
#else
        firsts.at[j] = wf_passes(s, key);
#endif
#if WF_HAS_SECOND
        seconds.at[j] = !firsts.at[j] && wf_passes_second(s, key);
#endif
    }
#if WF_HAS_MARKING
    memcpy(marking.marks + i, firsts.at, n);
#endif
    const wf_mask first = wf_mask_of(&firsts), second = wf_mask_of(&seconds), all = ~(wf_mask)0 >> (32 - n);
    const wf_mask masks[] = {[WF_OUT] = first, [WF_REST] = all & ~first & ~second, [WF_SECOND] = second};
    for (int part = 0; part < WF_PARTS; part++)
        counts[part] = wf_compact(tile->lists[part], counts[part], items, masks[part], sizeof(wf_item));
}

WF_OUTLINE void wf_compact_any_row(wf_state_pointer s, wf_tile *restrict tile, int64_t i, int n) {
    wf_compact_row(s, tile, tile->counts, NULL, i, n);
}

#if WF_HAS_EQUAL
enum { WF_BEHIND = 1 };
#else
enum { WF_BEHIND = 0 };
#endif

/* Of at most a turn. */
WF_INLINE void wf_fill(const wf_state *s, wf_tile *tile, int64_t i, int64_t end, wf_copies *copies) {
    for (; i < end; i += WF_ROW) {
        if (WF_ROW >= 8 && i >= WF_BEHIND && i + WF_ROW <= end) {
            wf_view view = wf_view_after(wf_view_of(s, i - WF_BEHIND, end - i + WF_BEHIND, copies, 0), WF_BEHIND);
            size_t counts[WF_PARTS]; /* in registers */
            memcpy(counts, tile->counts, sizeof counts);
            for (; i + WF_ROW <= end; i += WF_ROW, view = wf_view_after(view, WF_ROW)) {
                wf_prefetch_past(view, 0, WF_ROW);
                wf_compact_row(s, tile, counts, &view, i, WF_ROW);
            }
            memcpy(tile->counts, counts, sizeof counts);
        }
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
    wf_copies copies;
    memset(tile->counts, 0, sizeof tile->counts);
    for (size_t at = 0; at < new_count; at += WF_TURN) {
        if (old_count)
            wf_make_way(s, tile, WF_TURN, streaming);
        wf_fill(s, tile, new_begin + at, new_begin + wf_least(at + WF_TURN, new_count), &copies);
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
