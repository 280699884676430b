/* Reduce by index. A block takes one part of the input and one slice of the bins. Each of its warps folds a stretch of
 * the part, a row of 32 items at a time, into a table of its own in shared memory. The block folds those tables into
 * the scratch, and a second kernel folds the parts. Every step keeps the order, and none is atomic. */
#include "kernels/common/bin_of.h"
#include "kernels/common/index_tables.h"
#include "kernels/common/subtotals.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/block/warp.cuh"
#include "kernels/cuda/groups/by_index_launch.h"

#ifdef WF_HAS_LENGTH
enum { WF_COUNTS = 1 };
#else
enum { WF_COUNTS = 0 }; /* a length only tells whether it is 0, which saves a store */
#endif

/* A warp's table holds subtotals, and a part's holds items. */
template <class ENTRY> struct wf_table {
    ENTRY *entries;
    uint32_t *lengths;

    wf_table(char *tables, int64_t index, int bins) {
        char *table = tables + index * wf_table_bytes(bins, sizeof(ENTRY));
        entries = (ENTRY *)table;
        lengths = (uint32_t *)(table + wf_lengths_offset(bins, sizeof(ENTRY)));
    }
};

/* Folds `x` over this lane and the `peers` before it. Each step doubles the stretch of peers that a lane has folded. */
WF_INLINE wf_item wf_fold_peers(const wf_state *s, wf_item x, uint32_t peers) {
    int before = 31 - wf_leading_zeros32(peers & ((1U << wf_lane()) - 1));
    WF_NO_UNROLL
    while (wf_ballot(before >= 0)) {
        const wf_item left = wf_shuffle(x, before);
        const int further = (int)wf_shuffle_word(before, before);
        if (before >= 0) {
            x = wf_combine(s, left, x);
            before = further;
        }
    }
    return x;
}

/* A lane has no item unless it `exists` and its `bin` is below `bins`. The last of each set of peers enters them. */
WF_INLINE void wf_enter_row(const wf_state *s, wf_table<wf_subtotal> table, uint32_t bins, bool exists, uint64_t bin,
                            wf_item x, int ones) {
    const bool holds = exists && bin < bins;
    const uint32_t at = (uint32_t)bin;
    uint32_t peers = wf_lanes_with_byte(at & 255, wf_ballot(holds), ones);
    if (bins > 256)
        peers = wf_lanes_with_byte(at >> 8 & 255, peers, ones);
    peers = holds ? peers : 0;
    x = wf_fold_peers(s, x, peers);
    if (peers >> wf_lane() == 1) {
        const uint32_t length = table.lengths[at];
        wf_enter_subtotal(s, &table.entries[at], length, x);
        if (WF_COUNTS || !length)
            table.lengths[at] = length + wf_popcount(peers);
    }
    wf_sync_warp();
}

struct wf_rows {
    wf_item items[WF_GRAIN];
    wf_bin bins[WF_GRAIN];
};

/* This lane's items of the rows from `first`, as far as the warp has any `left`. Whole rows need no tests, and then
 * share the arithmetic of their addresses. */
WF_INLINE void wf_load_rows(const wf_state *s, int64_t first, int left, wf_rows *rows) {
    const auto load = [&](bool whole) {
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            if (whole || g * 32 + wf_lane() < left) {
                rows->bins[g] = wf_load_bin(s, first + wf_lane() + g * 32);
                rows->items[g] = wf_load(s, first + wf_lane() + g * 32);
            }
        }
    };
    if (WF_GRAIN > 1 && left >= WF_GRAIN * 32)
        load(true);
    else
        load(false);
}

WF_KERNEL(wf_fill_tables, WF_THREADS, WF_RESIDENT, wf_by_index_launch) {
    enum { BATCH = 32 * WF_GRAIN };
    const wf_state *s = &state;
    wf_admit_next_launch();
    const int64_t count = wf_resolve_count(launch.count), parts = wf_table_parts(&launch.tables, count);
    const int part = (int)(wf_block() / launch.slices), least = (int)(wf_block() % launch.slices) * launch.slice;
    if (part >= parts)
        return;
    const int warp = wf_warp(), bins = wf_within(launch.tables.bins - least, launch.slice);
    const int64_t share = (count / (parts * WF_WARPS) / 32 + 1) * 32;
    int64_t first = ((int64_t)part * WF_WARPS + warp) * share;
    int left = wf_within(count - first, (int)share);
    wf_rows next = {};
    wf_load_rows(s, first, left, &next);
    const wf_table<wf_subtotal> own(wf_shared_memory(), warp, launch.slice);
    WF_NO_UNROLL
    for (int bin = wf_lane(); bin < bins; bin += 32)
        own.lengths[bin] = 0;
    wf_sync_warp();

    WF_NO_UNROLL
    for (; left > 0; left -= BATCH) {
        const wf_rows rows = next;
        first += BATCH;
        wf_load_rows(s, first, left - BATCH, &next);
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            const uint64_t bin = wf_bin_of(s, rows.bins[g], launch.tables.bins);
            wf_enter_row(s, own, bins, g * 32 + wf_lane() < left, bin - least, rows.items[g], launch.ones);
        }
    }
    wf_sync_block();

    const wf_table<wf_item> result(launch.scratch, part, (int)launch.tables.bins);
    WF_NO_UNROLL
    for (int bin = wf_thread(); bin < bins; bin += WF_THREADS) {
        wf_item total = {};
        int64_t length = 0;
        WF_NO_UNROLL
        for (int w = 0; w < WF_WARPS; w++) {
            const wf_table<wf_subtotal> table(wf_shared_memory(), w, launch.slice);
            if (!table.lengths[bin])
                continue;
            const wf_item x = wf_subtotal_value(s, &table.entries[bin]);
            total = length ? wf_combine(s, total, x) : x;
            length += table.lengths[bin];
        }
        result.entries[least + bin] = total;
        result.lengths[least + bin] = (uint32_t)length;
    }
}

/* A warp for each bin, whose lanes take adjacent parts. */
WF_KERNEL(wf_fold_tables, WF_THREADS, 0, wf_by_index_launch) {
    const wf_state *s = &state;
    wf_await_earlier_launch();
    const int bin = (int)wf_block() * WF_WARPS + wf_warp(), bins = (int)launch.tables.bins, lane = wf_lane();
    if (bin >= bins)
        return;
    const int parts = (int)wf_table_parts(&launch.tables, wf_resolve_count(launch.count));
    wf_subtotal subtotal = {};
    int64_t length = 0;
    WF_UNROLL_BY(WF_GRAIN)
    for (int part = lane * parts / 32; part < (lane + 1) * parts / 32; part++) {
        const wf_table<wf_item> table(launch.scratch, part, bins);
        const uint32_t more = table.lengths[bin];
        const wf_item x = table.entries[bin]; /* without waiting for the length */
        if (more)
            wf_enter_subtotal(s, &subtotal, length, x);
        length += more;
    }
    const uint32_t peers = wf_ballot(length != 0);
    const wf_item total = wf_fold_peers(s, wf_subtotal_value(s, &subtotal), length ? peers : 0);
    for (int distance = 1; WF_COUNTS && distance < 32; distance *= 2)
        length += wf_shuffle_length(length, lane ^ distance);
    if ((peers | 1) >> lane != 1)
        return;
    wf_store(s, bin, !peers ? wf_init(s) : WF_HAS_INIT ? wf_combine(s, wf_init(s), total) : total);
#ifdef WF_HAS_LENGTH
    wf_store_length(s, bin, length);
#endif
}
