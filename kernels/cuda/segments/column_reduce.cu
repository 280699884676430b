/* Reduces the columns of matrices, in one launch. A thread goes down a strip of adjacent columns, a pack at each row.
 * Where the strips are too few to fill the card, the threads of a block share the rows of one, and then several blocks
 * take a part each. The extents alone decide, and so fix the grouping. */
#include "kernels/common/segments.h"
#include "kernels/common/subtotals.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/last_block.cuh"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/block/running.cuh"
#include "kernels/cuda/segments/axis_reduce_launch.h"

/* A thread folds this many rows before their total joins its subtotal. */
enum { WF_STINT_ROWS = WF_DRIFTS ? 32 : 1 << 20 };

struct wf_strip {
    int64_t first, segment; /* the item and the segment of its first column */
    int columns;            /* 0 for a thread that has no strip */
    int x, y;               /* the thread's place in its block */
};

struct wf_strip_totals {
    wf_item of[WF_PACK];
};

template <class VISIT> WF_INLINE void wf_for_columns(const wf_strip &strip, VISIT visit) {
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++) {
        if (j == 0 || j < strip.columns)
            visit(j);
    }
}

WF_INLINE wf_strip wf_strip_of(const wf_column_reduce_launch &launch, uint32_t block) {
    wf_strip strip;
    strip.y = (uint32_t)wf_thread() / launch.across;
    strip.x = wf_thread() - strip.y * launch.across;
    const int64_t number = (int64_t)block * launch.across + strip.x;
    const int64_t matrix = launch.strips == launch.matrix_strips ? 0 : (uint64_t)number / launch.matrix_strips;
    const int64_t column = (number - matrix * launch.matrix_strips) * WF_PACK;
    strip.first = matrix * launch.rows * launch.columns + column;
    strip.segment = matrix * launch.columns + column;
    strip.columns = number < launch.strips && strip.y < launch.down ? wf_within(launch.columns - column, WF_PACK) : 0;
    return strip;
}

/* Folds the rows from `row` that lie `row_step` apart and above `bottom`, of which there is one at least. The position
 * of an extreme is its row. */
WF_INLINE wf_strip_totals wf_fold_rows(const wf_state *s, const wf_column_reduce_launch &launch, const wf_strip &strip,
                                       int64_t row, int row_step, int64_t bottom) {
    wf_pack_walk walk = {strip.first + row * launch.columns, row_step * launch.columns, strip.columns,
                         wf_in_is_wide(s) && launch.columns % WF_PACK == 0, launch.items};
    /* Subtotals are seldom touched, so they leave the registers to the loads if shared memory has room. */
    wf_subtotal wide_subtotals[WF_SHARES_SUBTOTALS ? 1 : WF_PACK] = {};
    const auto subtotal = [&](int j) {
        return WF_SHARES_SUBTOTALS ? (wf_subtotal *)wf_shared_memory() + j * WF_THREADS + wf_thread()
                                   : &wide_subtotals[j];
    };
    WF_NO_UNROLL
    for (bool has_begun = false; row < bottom; has_begun = true, row += WF_STINT_ROWS * row_step) {
        const int span = wf_within(bottom - row, WF_STINT_ROWS * row_step);
        wf_running running[WF_PACK] = {};
        WF_NO_UNROLL
        for (int done = 0; done < span; done += WF_GRAIN * row_step, walk.first += WF_GRAIN * walk.step) {
            int wanted = 1;
            WF_UNROLL
            for (int b = 1; b < WF_GRAIN; b++)
                wanted += done + b * row_step < span;
            wf_in_pack packs[WF_GRAIN];
            wf_fetch_batch<WF_GRAIN>(s, walk, wanted, packs);
            WF_UNROLL
            for (int b = 0; b < WF_GRAIN && (b == 0 || b < wanted); b++)
                wf_for_columns(strip, [&](int j) {
                    const wf_item x = wf_load_fetched(s, walk.first + b * walk.step + j, &packs[b], j);
                    running[j].enter(s, done || b, x, done + b * row_step);
                });
        }
        wf_strip_totals stint = {};
        wf_for_columns(strip, [&](int j) { stint.of[j] = running[j].result(row + running[j].number); });
        if (!has_begun && row + span == bottom)
            return stint;
        wf_for_columns(strip, [&](int j) { wf_enter_subtotal(s, subtotal(j), has_begun, stint.of[j]); });
    }
    wf_strip_totals totals = {};
    wf_for_columns(strip, [&](int j) { totals.of[j] = wf_subtotal_value(s, subtotal(j)); });
    return totals;
}

/* For a block: gives the top thread of each strip the fold of its threads' totals. Thread y has any if `y * pitch` is
 * below `extent`. */
WF_INLINE void wf_fold_down(const wf_state *s, const wf_column_reduce_launch &launch, const wf_strip &strip,
                            int64_t pitch, int64_t extent, wf_strip_totals *totals) {
    const auto holds = [&](int y) { return strip.columns && y < launch.down && y * pitch < extent; };
    WF_NO_UNROLL
    for (int shift = 0; 1 << shift < launch.down; shift++) {
        const int distance = 1 << shift, side = strip.y & (2 * distance - 1);
        wf_item *slot = (wf_item *)wf_shared_memory() + (strip.y >> (shift + 1)) * launch.across + strip.x;
        wf_sync_block();
        if (side == distance && holds(strip.y))
            wf_for_columns(strip, [&](int j) { slot[j * (WF_THREADS / 2)] = totals->of[j]; });
        wf_sync_block();
        if (side == 0 && holds(strip.y + distance))
            wf_for_columns(strip,
                           [&](int j) { totals->of[j] = wf_combine(s, totals->of[j], slot[j * (WF_THREADS / 2)]); });
    }
}

/* For a block. False unless it is the last of the strips' parts, whose top threads then get the totals of all. */
WF_INLINE bool wf_join_parts(const wf_state *s, const wf_column_reduce_launch &launch, const wf_strip &strip,
                             uint32_t block, int part, wf_strip_totals *totals) {
    const int parts = launch.parts.count, share = (parts + launch.down - 1) / launch.down;
    wf_strip_totals *posted = (wf_strip_totals *)launch.parts.totals + (int64_t)block * parts * launch.across + strip.x;
    if (strip.y == 0 && strip.columns)
        posted[part * launch.across] = *totals;
    if (!wf_finishes_last((uint32_t *)launch.parts.finished.zeroed + block, parts))
        return false;
    posted += strip.y * share * launch.across;
    const int own = strip.columns ? wf_within(parts - strip.y * share, share) : 0;
    if (own)
        *totals = *posted;
    WF_UNROLL_BY(sizeof *totals <= 32 ? 4 : 1)
    for (int k = 1; k < own; k++) {
        const wf_strip_totals next = posted[k * launch.across];
        wf_for_columns(strip, [&](int j) { totals->of[j] = wf_combine(s, totals->of[j], next.of[j]); });
    }
    wf_fold_down(s, launch, strip, share, parts, totals);
    return true;
}

WF_INLINE void wf_store_strip(const wf_state *s, const wf_column_reduce_launch &launch, const wf_strip &strip,
                              wf_strip_totals totals) {
    wf_for_columns(strip, [&](int j) {
        const int64_t begin = WF_FINDS_EXTREME ? 0 : strip.first + j, step = WF_FINDS_EXTREME ? 1 : launch.columns;
        totals.of[j] = wf_reduced(s, strip.segment + j, begin, step, launch.rows, totals.of[j]);
    });
    if (WF_PACK > 1 && wf_out_is_wide(s) && strip.columns == WF_PACK && strip.segment % WF_PACK == 0) {
        wf_out_pack out;
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++)
            wf_store_packed(s, strip.segment + j, &out, j, totals.of[j]);
        wf_flush(s, strip.segment, &out);
    } else {
        wf_for_columns(strip, [&](int j) { wf_store(s, strip.segment + j, totals.of[j]); });
    }
}

WF_KERNEL(wf_reduce_columns, WF_THREADS, WF_RESIDENT, wf_column_reduce_launch) {
    const wf_state *s = &state;
    uint32_t block = wf_block(), part = 0;
    if (launch.parts.count > 1) {
        wf_zero_stale(launch.parts.finished);
        part = block / launch.part_blocks;
        block %= launch.part_blocks;
    }
    const wf_strip strip = wf_strip_of(launch, block);

    /* Threads take turns at the rows if order is free, and otherwise each takes a band. */
    const int64_t top = part * launch.part_rows, pitch = WF_COMMUTATIVE ? 1 : launch.thread_rows;
    const int64_t rows = launch.rows - top < launch.part_rows ? launch.rows - top : launch.part_rows;
    const int64_t own_top = strip.y * pitch;
    const int64_t own_bottom = !WF_COMMUTATIVE && own_top + pitch < rows ? own_top + pitch : rows;
    wf_strip_totals totals = {};
    if (strip.columns && own_top < rows)
        totals = wf_fold_rows(s, launch, strip, top + own_top, WF_COMMUTATIVE ? launch.down : 1, top + own_bottom);
    wf_fold_down(s, launch, strip, pitch, rows, &totals);
    if (launch.parts.count > 1 && !wf_join_parts(s, launch, strip, block, part, &totals))
        return;
    if (strip.y == 0 && strip.columns)
        wf_store_strip(s, launch, strip, totals);
}
