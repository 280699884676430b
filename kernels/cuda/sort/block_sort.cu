/* Sorts medium segments in the built-in order, a block for each: rows, listed segments, buckets, or a short input. */
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/sort/block_bins.cuh"
#include "kernels/cuda/sort/block_windows.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/medium_list.cuh"

#if WF_IN_PART(2)
/* For the block. A bulk load takes what lies between the first boundary of 16 bytes and the last. */
template <class T> WF_INLINE void wf_copy_column(T *column, const T *dense, int count, int threads, uint32_t *loads) {
#if WF_HAS_BULK_COPY
    if constexpr (16 % sizeof(T) == 0 && alignof(T) == sizeof(T)) {
        const int head = wf_within(count, (int)(-(uintptr_t)dense % 16 / sizeof(T)));
        const int body = (count - head) & -(int)(16 / sizeof(T)),
                  loose = wf_thread() < head ? wf_thread() : wf_thread() + body;
        if (!wf_thread()) {
            if (body)
                wf_bulk_load(column + head, dense + head, body * sizeof(T), wf_block_tile::load_barrier());
            wf_close_loads(wf_block_tile::load_barrier());
        }
        if (loose < count)
            column[loose] = dense[loose];
        if (!wf_thread())
            wf_await_loads(wf_block_tile::load_barrier(), *loads);
        ++*loads;
        return;
    }
#endif
    wf_start_copies(column, dense, count, wf_thread(), threads);
    wf_finish_copies();
}

/* For the block. Loads a column to its room, or to within 16 bytes past that so that wide copies can be used. */
template <class COLUMN>
WF_INLINE const typename COLUMN::type *wf_load_column(const wf_inputs &in, const char *dense, const wf_medium &segment,
                                                      const wf_block_tile &tile, uint32_t *loads) {
    typedef typename COLUMN::type type;
    enum { BATCH = sizeof(type) <= 8 ? 8 : 2 };
    const int threads = tile.threads;
    type *column = (type *)(tile.column_room() + (dense ? (uintptr_t)((const type *)dense + segment.begin) % 16 : 0));
    if (dense)
        wf_copy_column(column, (const type *)dense + segment.begin, segment.length, threads, loads);
    WF_NO_UNROLL
    for (int lead = wf_thread(); !dense && lead < segment.length; lead += BATCH * threads) {
        type batch[BATCH];
        WF_UNROLL
        for (int b = 0; b < BATCH; b++)
            batch[b] =
                COLUMN::load(in, segment.begin + (lead + b * threads < segment.length ? lead + b * threads : lead));
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (lead + b * threads < segment.length)
                column[lead + b * threads] = batch[b];
        }
    }
    wf_sync_block();
    return column;
}

struct wf_extent {
    wf_image least, greatest;
    bool falls; /* some key is less than the one before it */
};

/* For a warp. */
WF_INLINE wf_extent wf_extent_of_warp(const wf_extent &own) {
    return {~wf_greatest_bits(~own.least), wf_greatest_bits(own.greatest), wf_ballot(own.falls) != 0};
}

/* For the block. */
WF_INLINE wf_extent wf_measure_tile(const wf_block_tile &tile) {
    static_assert(32 * sizeof(wf_extent) + 144 <= WF_BLOCK_SORT_HEADER_BYTES, "layout");
    wf_extent own = {~(wf_image)0, 0, false}, *told = (wf_extent *)(tile.load_barrier() + 2);
    WF_NO_UNROLL
    for (int group = 0, lead = tile.first; group < tile.groups; group++, lead += WF_TILE_GROUP_ENTRIES) {
        wf_image bits[WF_TILE_GROUP];
        WF_UNROLL
        for (int row = 0; row < WF_TILE_GROUP; row++) {
            bits[row] = tile.bits_at(tile.held(lead + 32 * row));
            own.least = bits[row] < own.least ? bits[row] : own.least;
            own.greatest = bits[row] > own.greatest ? bits[row] : own.greatest;
        }
        if (wf_ballot(own.falls))
            continue;
        WF_UNROLL
        for (int row = 0; row < WF_TILE_GROUP; row++)
            own.falls |= tile.bits_at(tile.held(lead + 32 * row + 1)) < bits[row];
    }
    own = wf_extent_of_warp(own);
    if (!wf_lane())
        told[wf_thread() / 32] = own;
    wf_sync_block();
    return wf_extent_of_warp(told[wf_lane() < tile.threads / 32 ? wf_lane() : 0]);
}

/* Buckets that are in order but for their low bits show their extent at their ends. */
WF_INLINE wf_extent wf_extent_of_buckets(const wf_block_tile &tile, int loose_bits) {
    const wf_image loose = ((wf_image)1 << loose_bits) - 1;
    const wf_image first = tile.bits_at(0) & ~loose, last = tile.bits_at(tile.count - 1) | loose;
    return {first, last, true};
}

/* For the block. `item_at` takes an index. */
template <class COLUMN, class ITEM_AT>
WF_INLINE void wf_store_in_order(const wf_state *s, const wf_block_tile &tile, char *dense, int64_t begin,
                                 bool is_reordered, ITEM_AT item_at) {
    typedef typename COLUMN::type type;
    enum { BATCH = sizeof(type) <= 8 ? WF_TILE_GROUP : 2 };
    const auto item_of_rank = [&](int rank) {
        return item_at(is_reordered ? tile.slots()[rank] & WF_INDEX_MASK : rank);
    };
    const int end = tile.first + tile.groups * WF_TILE_GROUP_ENTRIES;
    int rank = tile.first;
    WF_NO_UNROLL
    for (; dense && rank < end && rank + 32 * (BATCH - 1) < tile.count; rank += 32 * BATCH) {
        type batch[BATCH];
        WF_UNROLL
        for (int b = 0; b < BATCH; b++)
            batch[b] = item_of_rank(rank + 32 * b);
        WF_UNROLL
        for (int b = 0; b < BATCH; b++)
            ((type *)dense + begin + rank)[32 * b] = batch[b];
    }
    WF_NO_UNROLL
    for (; rank < end && rank < tile.count; rank += 32)
        wf_put<COLUMN>(s, dense, begin + rank, item_of_rank(rank));
}

/* For the block. */
WF_INLINE void wf_store_tile_in_order(const wf_inputs &in, const wf_columns &from, const wf_columns &to,
                                      const wf_block_tile &tile, const wf_medium &segment, bool is_reordered,
                                      uint32_t *loads) {
    if (!WF_DROPS_KEYS)
        wf_store_in_order<wf_keys>(in.s, tile, to.keys, segment.begin, is_reordered,
                                   [&](uint32_t index) { return tile.keys[index]; });
#if WF_HAS_PAYLOAD
    const bool is_computed = WF_PAYLOADS_COUNT && !from.payloads;
    const wf_payloads::type *payloads = NULL;
    if (!is_computed) {
        wf_sync_block();
        payloads = wf_load_column<wf_payloads>(in, from.payloads, segment, tile, loads);
    }
    wf_store_in_order<wf_payloads>(in.s, tile, to.payloads, segment.begin, is_reordered, [&](uint32_t index) {
        return is_computed ? wf_payloads::load(in, segment.begin + index) : payloads[index];
    });
#endif
}

WF_INLINE wf_medium wf_medium_at(const wf_block_sort_launch &launch, int64_t turn, int64_t turns) {
    if (turn >= turns)
        return {};
    if (launch.list.entries)
        return launch.list.entries[turn];
    return {turn * launch.row_length, turns == 1 ? (int)wf_resolve_count(launch.count) : launch.row_length, WF_SOURCE};
}

/* For one thread: asks L2 for this segment's payloads, and the next one's keys. */
WF_INLINE void wf_prefetch_mediums(const wf_route &route, const wf_medium &own, const wf_medium &next) {
#if WF_HAS_PAYLOAD
    enum { BYTES = sizeof(wf_payloads::type) };
    if (route.stops[own.source].payloads)
        wf_prefetch_bytes(route.stops[own.source].payloads + own.begin * BYTES, own.length * BYTES);
#endif
    if (next.length && route.stops[next.source].keys)
        wf_prefetch_bytes(route.stops[next.source].keys + next.begin * WF_ITEM_BYTES, next.length * WF_ITEM_BYTES);
}

WF_KERNEL(wf_sort_in_blocks, WF_MOST_BLOCK_THREADS, 1, wf_block_sort_launch) {
    uint32_t loads = 0;
#if WF_HAS_BULK_COPY
    if (!wf_thread())
        wf_make_load_barrier(wf_block_tile::load_barrier());
    wf_sync_warp();
#endif
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const int64_t turns = wf_mediums_in(launch.list);
    wf_medium segment = wf_medium_at(launch, wf_block(), turns);
    WF_NO_UNROLL
    for (int64_t turn = wf_block() + wf_blocks(); segment.length; turn += wf_blocks()) {
        const wf_medium next = wf_medium_at(launch, turn, turns);
        const wf_inputs in = wf_inputs_from(&state, segment.begin);
        const wf_columns &from = launch.route.stops[segment.source];
        const bool has_buckets = WF_HAS_BUCKETS && segment.loose_bits;
        wf_block_tile tile = wf_tile_for(launch, segment.length);
        wf_empty_bins(tile);
        tile.keys = wf_load_column<wf_keys>(in, from.keys, segment, tile, &loads);
        if (wf_thread() == tile.threads - 1)
            wf_prefetch_mediums(launch.route, segment, next);
        const wf_extent extent = has_buckets ? wf_extent_of_buckets(tile, segment.loose_bits) : wf_measure_tile(tile);
        /* Buckets are narrow, so that what crowds their bins is repeats or clusters and no smooth rise. */
        if (extent.falls)
            wf_finish_order(tile, wf_order_by_bins(tile, extent.least, extent.greatest - extent.least, has_buckets));
        wf_store_tile_in_order(in, from, launch.route.stops[WF_SINK], tile, segment, extent.falls, &loads);
        wf_sync_block();
        segment = next;
    }
}
#endif
