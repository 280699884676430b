/* Moves a tile of columns between the iterators and shared memory, where it lies staged, row after row. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/block/tile.cuh"
#include "kernels/cuda/segments/column_scan_launch.h"

WF_INLINE int operator/(int x, const wf_small_divisor &divisor) {
    return (int)((uint64_t)(2 * (uint32_t)x) * divisor.reciprocal >> 32);
}

/* For rows these are constants, which saves arithmetic at every item. */
WF_INLINE wf_small_divisor wf_width_of(const wf_column_scan_launch &launch) {
    return WF_LINES_ARE_ROWS ? wf_small_divisor{1, 1U << 31} : launch.width;
}

WF_INLINE int64_t wf_gap_of(const wf_column_scan_launch &launch) {
    return WF_LINES_ARE_ROWS ? 0 : launch.gap;
}

/* Splits off the lowest digit of a number below 2^31, in the base of the cut's pieces. */
WF_INLINE uint32_t wf_take_piece(uint32_t *number, const wf_cut &cut) {
    const uint32_t given = *number;
    const uint64_t twice = 2 * given;
    *number = (uint32_t)((twice * (cut.reciprocal >> 32) + (twice * (uint32_t)cut.reciprocal >> 32)) >> 32);
    return given - *number * cut.pieces;
}

WF_INLINE int wf_piece_size(const wf_cut &cut, uint32_t piece, int usual) {
    return piece + 1 == cut.pieces ? cut.last_size : usual;
}

struct wf_column_tile {
    int64_t first, segment; /* its first item, and the column of that among those of all matrices */
    uint32_t band;
    int rows, lines;
    int positions;  /* its items, and those that the last strip lacks */
    int run_length; /* the items in each run */
    wf_staged *staged;
};

/* Tiles are numbered band by band, so that as few as possible of one chain run together. */
WF_INLINE wf_column_tile wf_column_tile_at(const wf_column_scan_launch &launch, uint32_t number) {
    const uint32_t strip = wf_take_piece(&number, launch.strips), stack = wf_take_piece(&number, launch.stacks);
    const int64_t matrix_column = (uint64_t)stack * (uint32_t)launch.tile_matrices * launch.columns;
    const int64_t column = (uint64_t)strip * (uint32_t)wf_width_of(launch).value;
    const int matrices = wf_piece_size(launch.stacks, stack, launch.tile_matrices);
    const int width = wf_piece_size(launch.strips, strip, wf_width_of(launch).value);
    wf_column_tile tile;
    tile.band = number;
    tile.first =
        matrix_column * launch.rows + (uint64_t)tile.band * (uint32_t)launch.band_rows * launch.columns + column;
    tile.segment = matrix_column + column;
    tile.rows = wf_piece_size(launch.bands, tile.band, launch.band_rows);
    tile.lines = matrices * width;
    tile.positions = matrices * tile.rows * wf_width_of(launch).value;
    tile.run_length = wf_gap_of(launch) ? width : launch.run.value;
    /* Packs are then aligned in shared memory where they are in the arrays. */
    tile.staged = (wf_staged *)(wf_shared_memory() + launch.staged_offset) + (tile.first & (WF_PACK - 1));
    return tile;
}

/* For the block. Asks L2 for what lies under a tile of each dense array, whether forward or reversed. */
WF_INLINE void wf_prefetch_tile(const wf_state *s, const wf_column_scan_launch &launch, const wf_column_tile &tile) {
    const auto prefetch = [&](const wf_array_state &array, int item_bytes) {
        const int line_items = (128 + item_bytes - 1) / item_bytes;
        const int step = wf_gap_of(launch) ? wf_within(launch.run.value, line_items) : line_items;
        WF_NO_UNROLL
        for (int at = wf_thread() * step; at < tile.positions; at += WF_THREADS * step) {
            const int run = at / launch.run;
            if (at - run * launch.run.value < tile.run_length)
                wf_prefetch_line(array.data +
                                 (tile.first + (uint32_t)at + (uint32_t)run * wf_gap_of(launch)) * array.stride);
        }
    };
#define WF_PREFETCH_DENSE(name, type, hint)                                  \
    if (wf_abs(s->name.stride) == sizeof(type) && hint != WF_CACHE_VOLATILE) \
        prefetch(s->name, sizeof(type));
    WF_IN_ARRAYS(WF_PREFETCH_DENSE)
}

/* Positions of a tile. */
struct wf_span {
    int begin, end;
};

/* The items or packs that one thread moves, a stride apart. */
struct wf_trail {
    int64_t index;
    wf_staged *staged;
    int steps;

    void advance(const wf_stride &stride, int taken) {
        index += taken * stride.index;
        staged += taken * stride.staged;
        steps -= taken;
    }
};

/* For the block. Calls visit(trail) for this thread's trails through the span, of ITEMS at each step. It has one at
 * most, unless a run is more than the block takes at once. */
template <int ITEMS, class VISIT>
WF_INLINE void wf_visit_trails(const wf_column_scan_launch &launch, const wf_column_tile &tile, wf_span span,
                               const wf_stride &stride, VISIT visit) {
    const int stop = span.begin + wf_within(span.end - span.begin, stride.positions.value);
    WF_NO_UNROLL
    for (int at = span.begin + wf_thread() * ITEMS; at < stop; at += WF_THREADS * ITEMS) {
        const int run = at / launch.run;
        if (at - run * launch.run.value < tile.run_length)
            visit(wf_trail{tile.first + (uint32_t)at + (uint32_t)run * wf_gap_of(launch),
                           tile.staged + at + run * launch.padding, (span.end - 1 - at) / stride.positions + 1});
    }
}

WF_INLINE wf_span wf_packed_span(const wf_column_tile &tile) {
    const int begin = wf_within(-tile.first & (WF_PACK - 1), tile.positions);
    return {begin, begin + ((tile.positions - begin) & -WF_PACK)};
}

/* The position that this thread moves of those around the packs, if it is less than `tile.positions`. Only a tile
 * without gaps or padding has any. */
WF_INLINE int wf_edge_position(wf_span packed) {
    return wf_thread() < packed.begin ? wf_thread() : wf_thread() + (packed.end - packed.begin);
}

/* A plain array bypasses the registers. */
#if WF_HAS_ASYNC_COPY && defined(WF_STAGED_FROM) && WF_GIVEN_ALIGNMENT * WF_PACK >= 4
#define WF_COPIES_TILE 1
#else
#define WF_COPIES_TILE 0
#endif

WF_INLINE bool wf_loads_packs(const wf_state *s) {
#if WF_COPIES_TILE
    return wf_is_whole_run<wf_staged>(s->WF_STAGED_FROM.data, s->WF_STAGED_FROM.stride, WF_PACK);
#else
    return wf_in_is_wide(s) || wf_in_is_backward(s);
#endif
}

WF_INLINE void wf_load_packs(const wf_state *s, const wf_column_scan_launch &launch, wf_trail trail) {
    const wf_stride &stride = launch.pack_stride;
#if WF_COPIES_TILE
    WF_UNROLL_BY(2)
    for (; trail.steps > 0; trail.advance(stride, 1))
        wf_copy_staged<WF_PACK, wf_staged_pack::ALIGNMENT>(trail.staged,
                                                           (wf_staged *)s->WF_STAGED_FROM.data + trail.index);
#else
    const bool is_backward = wf_in_is_backward(s);
    WF_NO_UNROLL
    for (; WF_USES_PACKS && trail.steps > 0; trail.advance(stride, WF_BATCH)) {
        wf_in_pack fetched[WF_BATCH] = {}; /* or what is left unset would be live around the loop */
        const wf_pack_walk walk = {wf_pack_index(trail.index, is_backward), is_backward ? -stride.index : stride.index,
                                   WF_PACK, true, launch.segments * launch.rows};
        wf_fetch_batch<WF_BATCH>(s, walk, trail.steps, fetched);
        WF_UNROLL
        for (int b = 0; b < WF_BATCH; b++) {
            if (b >= trail.steps)
                break;
            if (is_backward)
                wf_turn_in_pack(&fetched[b]);
            wf_stage_pack(s, trail.index + b * stride.index, &fetched[b], trail.staged + b * stride.staged);
        }
    }
#endif
}

template <int BATCH> WF_INLINE void wf_load_items(const wf_state *s, const wf_stride &stride, wf_trail trail) {
#if WF_COPIES_TILE && WF_GIVEN_ALIGNMENT >= 4
    WF_UNROLL_BY(BATCH > 1 ? 2 : 1)
    for (; trail.steps > 0; trail.advance(stride, 1))
        wf_copy_staged<1, wf_widest_word(WF_GIVEN_ALIGNMENT)>(trail.staged, s->WF_STAGED_FROM.data +
                                                                                trail.index * s->WF_STAGED_FROM.stride);
#else
    WF_NO_UNROLL
    for (; trail.steps > 0; trail.advance(stride, BATCH)) {
        wf_staged batch[BATCH];
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (b < trail.steps)
                batch[b] = wf_load_staged(s, trail.index + b * stride.index);
        }
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (b < trail.steps)
                trail.staged[b * stride.staged] = batch[b];
        }
    }
#endif
}

#if WF_HAS_ASYNC_COPY && WF_COPIES_ND_ARRAY
WF_INLINE void wf_copy_nd_items(const wf_nd_view &view, const wf_stride &stride, wf_trail trail) {
    enum { BATCH = 4, WIDTH = wf_widest_word(WF_GIVEN_ALIGNMENT) };
    const char *at[BATCH];
    int in_run[BATCH];
    view.locate<1>(trail.index, 0, at, in_run);
    if ((trail.steps - 1) * stride.index < in_run[0]) {
        WF_UNROLL_BY(2)
        for (; trail.steps > 0; trail.advance(stride, 1), at[0] += stride.index * view.array->stride)
            wf_copy_staged<1, WIDTH>(trail.staged, at[0]);
    }
    WF_NO_UNROLL
    for (; trail.steps > 0; trail.advance(stride, BATCH)) {
        view.locate<BATCH>(trail.index, stride.index, at, in_run);
        wf_for_wanted<BATCH>(trail.steps,
                             [&](int b) { wf_copy_staged<1, WIDTH>(trail.staged + b * stride.staged, at[b]); });
    }
}
#endif

/* For the block. */
WF_INLINE void wf_load_tile(const wf_state *s, const wf_column_scan_launch &launch, const wf_column_tile &tile) {
#if WF_HAS_ASYNC_COPY && WF_COPIES_ND_ARRAY
#define WF_COPY_ND(name, type, hint)                                                                    \
    if (hint == WF_CACHE_DEFAULT) {                                                                     \
        wf_visit_trails<1>(launch, tile, {0, tile.positions}, launch.item_stride, [&](wf_trail trail) { \
            wf_copy_nd_items({WF_ND_ARRAY(s, name)}, launch.item_stride, trail);                        \
        });                                                                                             \
        wf_finish_copies();                                                                             \
        return wf_sync_block();                                                                         \
    }
    WF_IN_ND_ARRAYS(WF_COPY_ND)
#endif
    if (launch.has_packs && wf_loads_packs(s)) {
        const wf_span packed = wf_packed_span(tile);
        /* The edge is on its way while the packs are. */
        const int edge = wf_edge_position(packed);
        const bool has_edge = WF_PACK > 1 && edge < tile.positions;
        const wf_staged at_edge = has_edge ? wf_load_staged(s, tile.first + edge) : wf_staged();
        wf_visit_trails<WF_PACK>(launch, tile, packed, launch.pack_stride,
                                 [&](wf_trail trail) { wf_load_packs(s, launch, trail); });
        if (has_edge)
            tile.staged[edge] = at_edge;
    } else {
        wf_visit_trails<1>(launch, tile, {0, tile.positions}, launch.item_stride,
                           [&](wf_trail trail) { wf_load_items<WF_ITEM_BATCH>(s, launch.item_stride, trail); });
    }
    if (WF_COPIES_TILE)
        wf_finish_copies();
    wf_sync_block();
}

#if WF_HAS_BULK_COPY && defined(WF_STAGED_FOR) && WF_PACK * WF_STAGED_BYTES % 16 == 0
#define WF_STORES_IN_BULK 1
#else
#define WF_STORES_IN_BULK 0
#endif

WF_INLINE void wf_store_packs(const wf_state *s, const wf_column_scan_launch &launch, const wf_column_tile &tile,
                              wf_span packed) {
    const bool is_backward = wf_out_is_backward(s);
#if WF_STORES_IN_BULK
    if (!wf_gap_of(launch) && !launch.padding &&
        wf_is_whole_run<wf_staged>(s->WF_STAGED_FOR.data, s->WF_STAGED_FOR.stride, WF_PACK)) {
        if (wf_thread() == WF_THREADS - 1 && packed.begin < packed.end)
            wf_bulk_store((wf_staged *)s->WF_STAGED_FOR.data + tile.first + packed.begin, tile.staged + packed.begin,
                          (packed.end - packed.begin) * WF_STAGED_BYTES);
        return;
    }
#endif
    wf_visit_trails<WF_PACK>(launch, tile, packed, launch.pack_stride, [&](wf_trail trail) {
        WF_UNROLL_BY(2)
        for (; WF_USES_PACKS && trail.steps > 0; trail.advance(launch.pack_stride, 1))
            wf_store_pack(s, trail.index, wf_read_results(trail.staged), is_backward);
    });
}

/* For the block. */
WF_INLINE void wf_store_tile(const wf_state *s, const wf_column_scan_launch &launch, const wf_column_tile &tile) {
#if WF_STORES_IN_BULK
    wf_bulk_store_fence();
#endif
    wf_sync_block();
    if (launch.has_packs && (wf_out_is_wide(s) || wf_out_is_backward(s))) {
        const wf_span packed = wf_packed_span(tile);
        const int edge = wf_edge_position(packed);
        if (WF_PACK > 1 && edge < tile.positions)
            wf_store_staged(s, tile.first + edge, wf_staged(tile.staged[edge]));
        wf_store_packs(s, launch, tile, packed);
        return;
    }
    wf_visit_trails<1>(launch, tile, {0, tile.positions}, launch.item_stride, [&](wf_trail trail) {
        WF_UNROLL_BY(WF_ITEM_BATCH > 1 ? 2 : 1)
        for (; trail.steps > 0; trail.advance(launch.item_stride, 1))
            wf_store_staged(s, trail.index, wf_staged(*trail.staged));
    });
}
