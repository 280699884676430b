/* What select and the keyed folds share. A thread reads a tile row by row into lists of results, learns where in the
 * outputs they belong, and drains them. Draining one tile and filling the next alternate every WF_TURN items, so that
 * memory is read and written at the same time. A list is drained just far enough for a turn to fill it again. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/stream.h"

enum { WF_OUT, WF_REST, WF_SECOND, WF_RUN_KEY = WF_REST };

/* For each output, its length and the results of all tiles so far. */
typedef struct wf_ledger {
    int64_t rooms[3], counts[3];
} wf_ledger;

/* The slots of a list from `at` to `end` are yet to be written, each to position `first` plus its number. */
typedef struct wf_span {
    int64_t first;
    size_t at, end;
} wf_span;

WF_INLINE wf_span wf_span_within(int64_t room, int64_t first, size_t count) {
    return (wf_span){first, 0, first < room ? wf_least(count, room - first) : 0};
}

/* Takes the next `count` positions of an output. */
WF_INLINE wf_span wf_claim(wf_ledger *ledger, int output, size_t count) {
    const int64_t first = ledger->counts[output];
    ledger->counts[output] += count;
    return wf_span_within(ledger->rooms[output], first, count);
}

WF_INLINE void wf_drain_block(const wf_state *s, const wf_item *slots, int64_t i, wf_out_pack out) {
    WF_INDEPENDENT
    for (int j = 0; j < WF_BLOCK; j++)
        wf_store_packed(s, i + j, &out, j, slots[j]);
}

/* Drains a span of the main output up to slot `until`, or to the end of that block. Wide items go one by one. */
WF_OUTLINE void wf_drain(wf_state_pointer s, const wf_item *restrict slots, wf_span *restrict span, size_t until,
                         bool streaming) {
    const int64_t first = span->first;
    const size_t end = span->end;
    size_t at = span->at;
    for (until = wf_least(until, end); at < until;) {
        if (WF_ITEM_BYTES > WF_LINE_BYTES || !wf_out_is_dense(s) || (first + at) % WF_BLOCK || at + WF_BLOCK > end) {
            wf_store(s, first + at, slots[at]);
            at++;
            continue;
        }
        for (wf_stage stage; streaming && at < until && at + WF_BLOCK <= end; at += WF_BLOCK) {
            wf_drain_block(s, slots + at, first + at, wf_stage_pack(&stage));
            wf_stream(s, first + at, &stage);
        }
        for (; at < until && at + WF_BLOCK <= end; at += WF_BLOCK)
            wf_drain_block(s, slots + at, first + at, wf_out_at(s, first + at));
    }
    span->at = at;
}

/* Likewise for another output, as wf_drain_NAME. */
#define WF_DEFINE_DRAIN(name)                                                                           \
    WF_OUTLINE void wf_drain_##name(wf_state_pointer s, const wf_##name *restrict slots, wf_span *span, \
                                    size_t until) {                                                     \
        const wf_span part = {span->first, span->at, wf_least(until, span->end)};                       \
        for (size_t at = part.at; at < part.end; at++)                                                  \
            wf_store_##name(s, part.first + at, slots[at]);                                             \
        span->at = part.end;                                                                            \
    }
#if WF_HAS_REST
WF_DEFINE_DRAIN(rest)
#endif
#if WF_HAS_SECOND
WF_DEFINE_DRAIN(second)
#endif
#if WF_HAS_RUN_KEY
WF_DEFINE_DRAIN(run_key)
#endif

#if !WF_HAS_KEY
typedef wf_item wf_key;
#endif

/* Ends a kernel. Its wf_finish is called last, even if there are no items. */
#define WF_EXPORT_COMPACTION                                          \
    WF_ENTRY const struct {                                           \
        size_t buffer_bytes;                                          \
        __typeof__(wf_exchange) *exchange;                            \
        __typeof__(wf_link) *link;                                    \
    } wf_compaction_kernel = {sizeof(wf_tile), wf_exchange, wf_link}; \
    WF_ENTRY __typeof__(wf_finish) *const wf_finish_compaction = wf_finish;
