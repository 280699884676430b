/* Reduce and scan by key. A tile is folded without regard to what precedes it. Its lead, which is the items before the
 * first head of a run, is joined to the fold of the run that was open once that is known.
 *
 * A scan lists a result for each item. A reduce lists, for each head, its key and the fold of the run before it. */
#include "kernels/common/subtotals.h"
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/compact_row.h"
#include "kernels/cpu/block/compaction.h"
#include "kernels/cpu/block/prefixes.h"
#include "kernels/cpu/block/stream.h"
#include "kernels/cpu/groups/keyed_row.h"

#if WF_HAS_KEY
/* As wf_load_either. */
WF_INLINE wf_key wf_load_key_either(const wf_state *s, int64_t i, bool dense) {
    const wf_in_pack in = wf_in_at(s, i);
    return dense ? wf_load_key_packed(s, i, &in, 0) : wf_load_key(s, i);
}
#else
#define wf_load_key_either wf_load_either
#endif

#if WF_HAS_EQUAL
/* Only the first item has none before it, and that is never read as dense. */
WF_INLINE bool wf_begins_run(const wf_state *s, int64_t i, wf_key key, bool dense) {
    return (!dense && i == 0) || !wf_equal(s, wf_load_key_either(s, i - 1, dense), key);
}
#endif

/* Whether to read the `n` items from `i` by vectors. */
WF_INLINE bool wf_is_dense_row(const wf_state *s, int64_t i, int n) {
    return WF_ROW >= 8 && n == WF_ROW && i > 0 && wf_in_is_dense(s);
}

/* The fold of an open run. Where that is more than an item, rows are folded apart from it and then entered. */
#if WF_REDUCES
typedef wf_subtotal wf_open;
#define WF_ENTERS_ROWS (WF_SUBTOTAL_BYTES > WF_ITEM_BYTES)
#define wf_enter_open wf_enter_subtotal
#define wf_open_value wf_subtotal_value
#else
typedef wf_prefix wf_open;
#define WF_ENTERS_ROWS WF_SUMS_REALS
#define wf_open_value(s, open) wf_prefix_value(*(open))

WF_INLINE void wf_enter_open(const wf_state *s, wf_open *open, bool continues, wf_item x) {
    *open = continues ? wf_advance(s, *open, x) : wf_prefix_of(x);
}
#endif

typedef struct wf_tile {
    size_t count, lead; /* of the lists; of the tile */
    wf_span span, key_span;
    wf_open open;     /* the tile's last run, so far */
    wf_prefix prefix; /* for a scan, the run that the lead continues */
    wf_item results[WF_TILE] WF_ALIGNED(128);
#if WF_HAS_RUN_KEY
    wf_key keys[WF_TILE];
#endif
} wf_tile;

typedef struct wf_carry {
    wf_ledger ledger;
    wf_open open;
} wf_carry;

typedef struct wf_row {
    wf_item items[WF_ROW];
#if WF_HAS_RUN_KEY
    wf_key keys[WF_ROW];
#endif
    wf_marks heads;
} wf_row;

WF_INLINE void wf_read_row(const wf_state *s, wf_row *row, int64_t i, int n, bool dense) {
    row->heads = (wf_marks){0};
    WF_VECTOR_LOOP
    for (int j = 0; j < n; j++) {
        const wf_key key = wf_load_key_either(s, i + j, dense);
        row->heads.at[j] = wf_begins_run(s, i + j, key, dense);
        row->items[j] = wf_load_either(s, i + j, dense);
#if WF_HAS_RUN_KEY
        row->keys[j] = key;
#endif
    }
}

/* As wf_scan_row. */
WF_INLINE void wf_continue_row(const wf_state *s, wf_item *items, wf_mask heads, int n, wf_open *open, bool is_open,
                               wf_item *results) {
#if WF_ENTERS_ROWS
#if WF_SUMS_REALS
    wf_item last = -0.0F; /* begins an exclusive lead, and changes no sum */
#else
    wf_item last = {0};
#endif
    wf_scan_row(s, items, heads, n, &last, false, results);
    const int lead = heads ? __builtin_ctz(heads) : n;
#if WF_REDUCES
    if (is_open && heads) {
        if (lead)
            wf_extend_subtotal(s, open, results[lead]);
        results[lead] = wf_subtotal_value(s, open);
    }
#else
    if (is_open) {
        const wf_prefix earlier = *open;
        WF_VECTOR_LOOP
        for (int j = 0; j < lead; j++)
            results[j] = wf_after(s, earlier, results[j]);
    }
#endif
    wf_enter_open(s, open, is_open && !heads, last);
#else
    wf_scan_row(s, items, heads, n, open, is_open, results);
#endif
}

/* The row is the `n` items from the tile's item `at`. */
WF_INLINE void wf_fold_row(const wf_state *s, wf_tile *tile, wf_row *row, size_t at, int n) {
    const wf_mask heads = wf_mask_of(&row->heads);
    if (tile->lead == at)
        tile->lead += heads ? __builtin_ctz(heads) : n;
    if (!WF_REDUCES) {
        wf_continue_row(s, row->items, heads, n, &tile->open, at > 0, tile->results + at);
        tile->count = at + n;
        return;
    }
    wf_item before[WF_ROW];
    wf_continue_row(s, row->items, heads, n, &tile->open, at > 0, before);
    if (!heads)
        return;
#if WF_HAS_RUN_KEY
    wf_compact(tile->keys, tile->count, row->keys, heads, sizeof(wf_key));
#endif
    tile->count = wf_compact(tile->results, tile->count, before, heads, sizeof(wf_item));
}

WF_OUTLINE void wf_fold_any_row(wf_state_pointer s, wf_tile *restrict tile, int64_t begin, size_t at, int n) {
    wf_row row;
    wf_read_row(s, &row, begin + at, n, false);
    wf_fold_row(s, tile, &row, at, n);
}

WF_INLINE void wf_fill(const wf_state *s, wf_tile *tile, int64_t begin, size_t at, size_t end) {
    for (; at < end; at += WF_ROW) {
        const int n = wf_least(WF_ROW, end - at);
        if (wf_is_dense_row(s, begin + at, n)) {
            wf_row row;
            wf_prefetch(s, begin + at, WF_ROW);
            wf_read_row(s, &row, begin + at, WF_ROW, true);
            wf_fold_row(s, tile, &row, at, WF_ROW);
        } else {
            wf_fold_any_row(s, tile, begin, at, n);
        }
    }
}

/* Frees `slots` past the end of the new lists. A scan's first `lead` results get the prefix on their way out. */
WF_OUTLINE void wf_make_way(wf_state_pointer s, wf_tile *restrict tile, size_t slots, size_t lead, bool streaming) {
    const size_t until = tile->count + slots;
    if (!WF_REDUCES) {
        const wf_prefix prefix = tile->prefix;
        const size_t end = wf_least(until, lead); /* a turn is whole blocks, so draining stops at `until` too */
        size_t at = tile->span.at;
        if (WF_EXCLUSIVE && !at && lead)
            tile->results[at++] = wf_prefix_value(prefix);
        for (; at < end; at++)
            tile->results[at] = wf_after(s, prefix, tile->results[at]);
    }
    wf_drain(s, tile->results, &tile->span, until, streaming);
#if WF_HAS_RUN_KEY
    wf_drain_run_key(s, tile->keys, &tile->key_span, until);
#endif
}

static void wf_exchange(wf_state_pointer s, wf_tile *restrict tile, int64_t old_begin, size_t old_count,
                        int64_t new_begin, size_t new_count, bool large) {
    const bool streaming = large && wf_can_stream(s);
    const size_t old_lead = old_count ? tile->lead : 0;
    tile->count = tile->lead = 0;
    for (size_t at = 0; at < new_count; at += WF_TURN) {
        if (old_count)
            wf_make_way(s, tile, WF_TURN, old_lead, streaming);
        wf_fill(s, tile, new_begin, at, wf_least(at + WF_TURN, new_count));
    }
    if (old_count)
        wf_make_way(s, tile, WF_TILE, old_lead, streaming);
    if (streaming)
        wf_stream_fence();
}

static void wf_link(wf_state_pointer s, wf_tile *tile, int64_t begin, size_t count, wf_carry *carry) {
    const bool has_head = tile->lead < count;
#if WF_REDUCES
    tile->key_span = wf_claim(&carry->ledger, WF_RUN_KEY, tile->count);
    tile->span = wf_span_within(carry->ledger.rooms[WF_OUT], tile->key_span.first - 1, tile->count);
    tile->span.at = begin == 0; /* no run ends at the first head of all */
    if (begin && has_head) {
        const wf_item earlier = wf_open_value(s, &carry->open);
        tile->results[0] = tile->lead ? wf_join_seldom(s, earlier, tile->results[0]) : earlier;
    }
#else
    tile->span = wf_claim(&carry->ledger, WF_OUT, count);
    tile->prefix = carry->open;
#endif
    wf_enter_open(s, &carry->open, !has_head, wf_open_value(s, &tile->open));
}

static void wf_finish(wf_state_pointer s, const wf_carry *carry) {
#if WF_HAS_TALLY
    const int64_t runs = carry->ledger.counts[WF_RUN_KEY];
    if (runs && runs <= carry->ledger.rooms[WF_OUT])
        wf_store(s, runs - 1, wf_open_value(s, &carry->open));
    wf_store_tally(s, 0, runs);
    wf_check_room(&s->faults, WF_ANY_IS_SHORT, runs, carry->ledger.rooms[WF_OUT]);
#endif
#if WF_HAS_RUN_KEY
    wf_check_room(&s->faults, WF_ANY_IS_SHORT, runs, carry->ledger.rooms[WF_RUN_KEY]);
#endif
}

WF_EXPORT_COMPACTION
