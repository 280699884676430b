/* Repeat, and the copy of ranges. A position counts the items of all ranges, one after another. */
#include "kernels/common/ranges.h"
#include "kernels/cpu/block/arrays.h"

WF_ENTRY int64_t wf_sum_lengths(wf_state_pointer s, int64_t begin, int64_t end, int64_t source, int64_t room) {
#ifndef WF_HAS_FROM
    /* Lengths below 2^15 are sound, and no 2^48 of them overflow. Larger ones leave time for the checks. */
    uint64_t plain_sum = 0, bits = 0;
#pragma GCC unroll 4
    for (int64_t r = begin; r < end; r++) {
        const uint64_t length = (uint64_t)wf_load_length(s, r);
        plain_sum += length;
        bits |= length;
    }
    if (bits < 1 << 15)
        return (int64_t)plain_sum;
#endif
    int64_t sum = 0;
    for (int64_t r = begin; r < end; r++)
        sum = wf_add_lengths(sum, wf_checked_range_at(s, r, source, room).length);
    return sum;
}

#ifdef WF_HAS_FROM
WF_INLINE void wf_write_range(const wf_state *s, wf_range range, int64_t at, int64_t skipped, int64_t n) {
    const int64_t from = range.from + skipped, to = range.to + skipped;
#if defined(WF_IN_PLAIN) && defined(WF_OUT_PLAIN)
    if (s->WF_IN_PLAIN.stride == WF_ITEM_BYTES && wf_out_is_dense(s)) {
        memcpy((wf_item *)s->WF_OUT_PLAIN.data + to, (wf_item *)s->WF_IN_PLAIN.data + from, n * WF_ITEM_BYTES);
        return;
    }
#endif
    for (int64_t j = 0; j < n; j++)
        wf_store(s, to + j, wf_load(s, from + j));
}
#else
WF_INLINE void wf_write_range(const wf_state *s, wf_range range, int64_t at, int64_t skipped, int64_t n) {
    const wf_item x = wf_load(s, range.from);
    if (!wf_out_is_dense(s)) {
        for (int64_t j = 0; j < n; j++)
            wf_store(s, at + j, x);
        return;
    }
    wf_out_pack out = wf_out_at(s, at);
    for (int64_t done = 0; done < n; done += 1 << 30, out = wf_out_at(s, at + done))
        for (int j = 0; j < (int)wf_least(n - done, 1 << 30); j++)
            wf_store_packed(s, at + done + j, &out, j, x);
}
#endif

#if !defined(WF_HAS_FROM) && defined(WF_OUT_PLAIN) && WF_ITEM_BYTES <= 8
/* Writes short runs from `r`, and gives the first that it left. Each spills over what later ones will write, so that
 * its length decides no branch. */
WF_INLINE int64_t wf_spill_runs(const wf_state *state, int64_t r, int64_t end, int64_t *at, int64_t high) {
    enum { SPILL = 64 / WF_ITEM_BYTES };
    const wf_state own = *state, *s = &own; /* which no store can change */
    wf_item *const out = wf_out_at(s, 0).WF_OUT_PLAIN;
    int64_t next = *at;
    for (uint64_t length; r < end && next <= high - SPILL && (length = (uint64_t)wf_load_length(s, r)) <= SPILL; r++) {
        const wf_item x = wf_load(s, r);
        for (int j = 0; j < SPILL; j++)
            out[next + j] = x;
        next += (int64_t)length;
    }
    *at = next;
    return r;
}
#else
#define wf_spill_runs(s, r, end, at, high) (r)
#endif

/* Writes the positions from `low` up to `high`, of the ranges from `begin` up to `end`, which start at `at`. */
WF_ENTRY void wf_expand(wf_state_pointer s, int64_t begin, int64_t end, int64_t source, int64_t room, int64_t at,
                        int64_t low, int64_t high) {
    for (int64_t r = begin; r < end && at < high; r++) {
        if (at >= low && wf_out_is_dense(s) && (r = wf_spill_runs(s, r, end, &at, high)) == end)
            return;
        const wf_range range = wf_range_at(s, r, source, room);
        const int64_t first = at > low ? at : low, next = at + wf_least(range.length, high - at);
        if (first < next)
            wf_write_range(s, range, first, first - at, next - first);
        at = next;
    }
}

WF_ENTRY void wf_report_expansion(wf_state_pointer s, int64_t total, int64_t length_of_out) {
    wf_report_total(s, total, length_of_out);
}
