/* Reduce by index. A block takes one part of the input and one slice of the bins. Each of its warps folds a stretch of
 * the part, a row of 32 items at a time, into a table of its own in shared memory. The block folds those tables into
 * the scratch, and a second kernel folds the parts. Every step keeps the order; only counting is atomic. */
#include "kernels/common/bin_of.h"
#include "kernels/common/index_tables.h"
#include "kernels/common/subtotals.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/block/warp.cuh"
#include "kernels/cuda/groups/by_index_launch.h"
#include "kernels/cuda/groups/warp_table.cuh"

#ifdef WF_HAS_LENGTH
enum { WF_COUNTS = 1 };
#else
enum { WF_COUNTS = 0 }; /* a length only tells whether it is 0 */
#endif

/* A part's table, in the scratch. */
struct wf_table {
    wf_item *items;
    uint32_t *lengths;
};

WF_INLINE wf_table wf_table_at(char *tables, int64_t index, int bins) {
    char *table = tables + index * wf_table_bytes(bins, WF_ITEM_BYTES);
    return {(wf_item *)table, (uint32_t *)(table + wf_lengths_offset(bins, WF_ITEM_BYTES))};
}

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

/* A warp takes WF_GRAIN rows through each step together, so that their latencies overlap. These are one lane's. */
struct wf_rows {
    wf_item items[WF_GRAIN];
    uint32_t bins[WF_GRAIN];
};

constexpr uint32_t wf_no_bin = 1U << 31; /* beyond every slice */

/* Calls visit(g) for each row in which this lane has an item, if the warp has so many `left`. Whole rows need no
 * tests, and then share the arithmetic of their addresses. */
template <class VISIT> WF_INLINE void wf_visit_rows(int left, VISIT visit) {
    const auto visit_all = [&](bool whole) {
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            if (whole || g * 32 + wf_lane() < left)
                visit(g);
        }
    };
    if (WF_GRAIN > 1 && left >= WF_GRAIN * 32)
        visit_all(true);
    else
        visit_all(false);
}

/* Only starts the loads. Maps and conversions would wait for them, and so are left to wf_read_rows. */
WF_INLINE void wf_fetch_rows(const wf_state *s, int64_t first, int left, wf_in_pack *fetched) {
    if (WF_USES_PACKS)
        wf_visit_rows(left, [&](int g) { wf_fetch_strided(s, first + wf_lane() + g * 32, &fetched[g]); });
}

WF_INLINE wf_rows wf_read_rows(const wf_state *s, int64_t first, int left, const wf_in_pack *fetched, uint32_t bins) {
    wf_rows rows = {};
    WF_UNROLL
    for (uint32_t &bin : rows.bins)
        bin = wf_no_bin;
    wf_bin given[WF_GRAIN] = {};
    bool has_stray = false;
    wf_visit_rows(left, [&](int g) {
        const int64_t i = first + wf_lane() + g * 32;
        rows.items[g] = WF_USES_PACKS ? wf_load_packed(s, i, &fetched[g], 0) : wf_load(s, i);
        given[g] = WF_USES_PACKS ? wf_load_bin_packed(s, i, &fetched[g], 0) : wf_load_bin(s, i);
        rows.bins[g] = (uint32_t)given[g];
        has_stray |= (uint64_t)given[g] >= bins;
    });
    if (WF_RARELY(has_stray)) {
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            if ((uint64_t)given[g] >= bins) {
                const uint64_t bin = wf_bin_of(s, given[g], bins);
                rows.bins[g] = bin < bins ? (uint32_t)bin : wf_no_bin;
            }
        }
    }
    return rows;
}

/* A lane's peers in a row are the lanes with the same bin, which counts from the slice's first. It has none, not even
 * itself, unless that is below `bins`. */
WF_INLINE void wf_find_peers(const wf_rows &rows, uint32_t bins, int ones, uint32_t *peers) {
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        const bool holds = rows.bins[g] < bins;
        const uint32_t alike = wf_lanes_with_byte(rows.bins[g] & 255, wf_ballot(holds), ones);
        peers[g] = holds ? alike : 0;
    }
    WF_NO_UNROLL
    for (uint32_t bit = 256; bit < bins && bins <= 2048; bit *= 2) { /* a few more bits are quicker one by one */
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++) {
            const uint32_t set = wf_ballot(rows.bins[g] & bit);
            peers[g] &= rows.bins[g] & bit ? set : ~set;
        }
    }
    if (bins > 2048) {
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++)
            peers[g] = wf_lanes_with_byte(rows.bins[g] >> 8 & 255, peers[g], ones);
    }
}

/* The last of each set of peers enters their fold. */
WF_INLINE void wf_enter_rows(const wf_state *s, wf_warp_table table, uint32_t *lengths, wf_rows rows,
                             const uint32_t *peers) {
    uint32_t others = 0;
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++)
        others |= peers[g] & ~(1U << wf_lane());
    if (wf_ballot(others)) {
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++)
            rows.items[g] = wf_fold_peers(s, rows.items[g], peers[g]);
    }
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        if (peers[g] >> wf_lane() == 1) {
            table.enter(s, rows.bins[g], rows.items[g]);
            if (WF_COUNTS)
                wf_atomic_add_u32(&lengths[rows.bins[g]], wf_popcount(peers[g]));
        }
        wf_sync_warp();
    }
}

#if WF_IN_PART(0)
WF_KERNEL(wf_fill_tables, WF_THREADS, WF_RESIDENT, wf_by_index_launch) {
    enum { BATCH = 32 * WF_GRAIN };
    const wf_state *s = &state;
    wf_admit_next_launch();
    const int64_t count = wf_resolve_count(launch.count), parts = wf_table_parts(&launch.tables, count);
    const int part = (int)(wf_block() / launch.slices), least = (int)(wf_block() % launch.slices) * launch.slice;
    const int64_t results = wf_resolve_count(launch.results);
    if (part >= parts || (least && least >= results))
        return;
    const int warp = wf_warp(), bins = wf_within(results - least, launch.slice);
    const int64_t share = (count / (parts * WF_WARPS) / 32 + 1) * 32;
    int64_t first = ((int64_t)part * WF_WARPS + warp) * share;
    int left = wf_within(count - first, (int)share);
    wf_in_pack fetched[WF_GRAIN] = {};
    wf_fetch_rows(s, first, left, fetched);
    const wf_warp_table own(warp, launch.slice);
    uint32_t *lengths = (uint32_t *)wf_warp_table_place(WF_WARPS, launch.slice); /* the block's, if it counts */
    WF_NO_UNROLL
    for (int bin = wf_lane(); bin < bins; bin += 32) {
        own.clear(bin);
        if (WF_COUNTS && !warp)
            lengths[bin] = 0;
    }
    wf_sync_block();

    WF_NO_UNROLL
    for (; left > 0; left -= BATCH) {
        wf_rows rows = wf_read_rows(s, first, left, fetched, (uint32_t)results);
        first += BATCH;
        wf_fetch_rows(s, first, left - BATCH, fetched);
        WF_UNROLL
        for (uint32_t &bin : rows.bins)
            bin -= least;
        uint32_t peers[WF_GRAIN];
        wf_find_peers(rows, bins, launch.ones, peers);
        wf_enter_rows(s, own, lengths, rows, peers);
    }
    wf_sync_block();

    const wf_table result = wf_table_at(launch.scratch, part, (int)launch.tables.bins);
    WF_NO_UNROLL
    for (int bin = wf_thread(); bin < bins; bin += WF_THREADS) {
        wf_item total = {};
        bool has_begun = false;
        WF_NO_UNROLL
        for (int w = 0; w < WF_WARPS; w++) {
            const wf_warp_table table(w, launch.slice);
            if (!table.has(bin))
                continue;
            const wf_item x = table.value(s, bin);
            total = has_begun ? wf_combine(s, total, x) : x;
            has_begun = true;
        }
        result.items[least + bin] = total;
        result.lengths[least + bin] = WF_COUNTS ? lengths[bin] : has_begun;
    }
}
#endif

#if WF_IN_PART(1)
/* A warp for each bin, whose lanes take adjacent parts. */
WF_KERNEL(wf_fold_tables, WF_THREADS, 0, wf_by_index_launch) {
    const wf_state *s = &state;
    wf_await_earlier_launch();
    const int bin = (int)wf_block() * WF_WARPS + wf_warp(), bins = (int)launch.tables.bins, lane = wf_lane();
    if (bin >= wf_resolve_count(launch.results))
        return;
    const int parts = (int)wf_table_parts(&launch.tables, wf_resolve_count(launch.count));
    wf_subtotal subtotal = {};
    int64_t length = 0;
    WF_UNROLL_BY(WF_GRAIN)
    for (int part = lane * parts / 32; part < (lane + 1) * parts / 32; part++) {
        const wf_table table = wf_table_at(launch.scratch, part, bins);
        const uint32_t more = table.lengths[bin];
        const wf_item x = table.items[bin]; /* without waiting for the length */
        if (more)
            wf_enter_subtotal(s, &subtotal, length, x);
        length += more;
    }
    const uint32_t peers = wf_ballot(length != 0);
    const wf_item total = wf_fold_peers(s, wf_subtotal_value(s, &subtotal), length ? peers : 0);
    for (int distance = 1; WF_COUNTS && distance < 32; distance *= 2)
        length += wf_shuffle_length(length, lane ^ distance);
    const bool is_last_peer = (peers | 1) >> lane == 1; /* or lane 0, for an empty bin */
    if (!is_last_peer)
        return;
    const auto after_init = [&] { return WF_HAS_INIT ? wf_combine(s, wf_init(s), total) : total; };
    wf_store(s, bin, !peers ? wf_init(s) : after_init());
#ifdef WF_HAS_LENGTH
    wf_store_length(s, bin, length);
#endif
}
#endif
