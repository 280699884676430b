/* Scans the columns of matrices in one pass. A block stages a tile in shared memory; each thread folds a stretch of one
 * of its lines; the block learns what precedes each stretch; and each thread scans its own in place. A row is a matrix
 * of one column.
 *
 * Stretches, like bands, are folded strictly from the left on each level of a Fenwick tree. A sum of reals adds the
 * levels' prefixes one by one, for the reason in block/rising.cuh. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/staged.cuh"
#include "kernels/cuda/block/total.cuh"
#include "kernels/cuda/segments/column_look_back.cuh"
#include "kernels/cuda/segments/column_tile.cuh"

enum { WF_STRETCH_RADIX_BITS = 3, WF_STRETCH_RADIX = 1 << WF_STRETCH_RADIX_BITS, WF_STRETCH_LEVELS = 3 };
static_assert(WF_THREADS <= 1 << WF_STRETCH_LEVELS * WF_STRETCH_RADIX_BITS, "the levels span a tile's stretches");

struct wf_column_stretch {
    wf_staged *top;
    int rows; /* 0 if the tile lacks it */
    int line, rank;
};

/* Stretches are numbered as they lie, which keeps a warp's on different banks. */
WF_INLINE wf_column_stretch wf_column_stretch_at(const wf_column_scan_launch &launch, const wf_column_tile &tile,
                                                 int number) {
    const int width = wf_width_of(launch).value, across = number / wf_width_of(launch),
              column = number - across * width;
    const int matrix = across / launch.stretches, rank = across - matrix * launch.stretches.value;
    const int row = rank * launch.stretch_rows.value, line = matrix * width + column;
    return {tile.staged + (matrix * launch.band_rows + row) * width + matrix * launch.padding + column,
            line < tile.lines ? wf_within(tile.rows - row, launch.stretch_rows.value) : 0, line, rank};
}

/* Calls visit(item, place) for each staged item from row `first` on. The loads of a batch go before its stores. */
template <int BATCH, class VISIT>
WF_INLINE void wf_visit_rows(const wf_column_stretch &stretch, int first, int width, VISIT visit) {
    wf_staged *place = stretch.top + first * width;
    int left = stretch.rows - first;
    WF_NO_UNROLL
    for (; BATCH > 1 && left >= BATCH; left -= BATCH) {
        wf_staged batch[BATCH];
        WF_UNROLL
        for (int b = 0; b < BATCH; b++)
            batch[b] = place[b * width];
        WF_UNROLL
        for (int b = 0; b < BATCH; b++, place += width)
            visit(batch[b], place);
    }
    WF_NO_UNROLL
    for (; left > 0; left--, place += width)
        visit(wf_staged(*place), place);
}

WF_INLINE wf_item wf_fold_rows(const wf_state *s, const wf_column_stretch &stretch, int width) {
    wf_item total = wf_staged_item(s, wf_staged(*stretch.top));
#ifdef WF_COMPOSES_MAPS
    wf_plain_steps steps = wf_first_plain_step(total);
    wf_visit_rows<WF_ROWS_AT_ONCE>(stretch, 1, width, [&](const wf_staged &x, wf_staged *) {
        wf_append_plain_step(&steps, wf_staged_item(s, x));
    });
    if (!WF_RARELY(!wf_plain_steps_hold(&steps)))
        return steps.total;
#endif
    wf_visit_rows<WF_ROWS_AT_ONCE>(stretch, 1, width, [&](const wf_staged &x, wf_staged *) {
        total = wf_append_item(s, total, wf_staged_item(s, x));
    });
    return total;
}

/* In shared memory: the totals of the stretches of one rank, for each line. */
WF_INLINE wf_item *wf_stretch_totals(const wf_column_scan_launch &launch, int rank) {
    return (wf_item *)(wf_shared_memory() + WF_SCAN_HEADER_BYTES) + rank * launch.lines.value;
}

/* For the block. On each level, the total that ends a piece becomes the fold of its group's pieces up to there. Gives
 * the totals of the whole lines. */
WF_INLINE const wf_item *wf_fold_stretches(const wf_state *s, const wf_column_scan_launch &launch,
                                           const wf_column_tile &tile) {
    const wf_column_stretch own = wf_column_stretch_at(launch, tile, wf_thread());
    if (own.rows)
        wf_stretch_totals(launch, own.rank)[own.line] = wf_fold_rows(s, own, wf_width_of(launch).value);
    wf_sync_block();
    const int last = (tile.rows - 1) / launch.stretch_rows;
    const int group = wf_thread() / launch.lines, line = wf_thread() - group * launch.lines.value;
    WF_NO_UNROLL
    for (int span = 1; span <= last; span *= WF_STRETCH_RADIX) {
        const int first = group * span * WF_STRETCH_RADIX, end = first + span * WF_STRETCH_RADIX - 1;
        if (line < tile.lines && first + span <= last) {
            const int stop = end < last ? end : last;
            wf_item total = wf_stretch_totals(launch, first + span - 1)[line];
            WF_UNROLL_BY(WF_JOINS_AT_ONCE)
            for (int done = first + span - 1; done < stop; done += span) {
                wf_item *piece = wf_stretch_totals(launch, done + span < stop ? done + span : stop) + line;
                *piece = total = wf_join(s, total, *piece);
            }
        }
        wf_sync_block();
    }
    return wf_stretch_totals(launch, last);
}

#if WF_SUMS_REALS
WF_INLINE void wf_scan_rows(const wf_state *s, const wf_column_scan_launch &launch, const wf_column_tile &tile,
                            const wf_column_stretch &stretch) {
    constexpr wf_item nothing = -(wf_item)0; /* +0.0 would change a sum of -0.0 */
    wf_item addends[WF_STRETCH_LEVELS + WF_USUAL_BAND_LEVELS], own = nothing;
    for (wf_item &addend : addends)
        addend = nothing;
    if (stretch.rank || tile.band) {
        WF_UNROLL
        for (int level = 0; level < WF_STRETCH_LEVELS; level++) {
            const int shift = level * WF_STRETCH_RADIX_BITS, piece = stretch.rank >> shift;
            if (piece & (WF_STRETCH_RADIX - 1))
                addends[level] = wf_stretch_totals(launch, (piece << shift) - 1)[stretch.line];
        }
        WF_UNROLL
        for (int level = 0; level < WF_USUAL_BAND_LEVELS; level++) {
            if (level < launch.levels && wf_band_digit(launch, tile.band, level))
                addends[WF_STRETCH_LEVELS + level] = wf_level_row(launch, level, 0)[stretch.line];
        }
    }
    const wf_item init = WF_HAS_INIT ? wf_init(s, tile.segment + stretch.line) : nothing;
    const auto scan_with = [&](int levels) {
        wf_visit_rows<WF_ROWS_AT_ONCE>(stretch, 0, wf_width_of(launch).value,
                                       [&](const wf_staged &x, wf_staged *place) {
                                           const wf_item through = own + wf_staged_item(s, x);
                                           wf_item sum = WF_EXCLUSIVE ? own : through;
                                           WF_UNROLL
                                           for (int level = 0; level < levels; level++)
                                               sum = addends[level] + sum;
                                           *place = wf_staged_result(s, init + sum);
                                           own = through;
                                       });
    };
    if (!tile.band) /* whose other addends are nothing */
        scan_with(WF_STRETCH_LEVELS);
    else
        scan_with(WF_STRETCH_LEVELS + WF_USUAL_BAND_LEVELS);
}
#else
WF_INLINE void wf_scan_rows(const wf_state *s, const wf_column_scan_launch &launch, const wf_column_tile &tile,
                            const wf_column_stretch &stretch) {
    wf_item before = WF_HAS_INIT ? wf_init(s, tile.segment + stretch.line) : wf_item();
    bool has_before = WF_HAS_INIT;
    const auto take_in = [&](const wf_item &prefix) {
        before = has_before ? wf_join(s, before, prefix) : prefix;
        has_before = true;
    };
    WF_NO_UNROLL
    for (int level = launch.levels - 1; level >= 0; level--) {
        if (wf_band_digit(launch, tile.band, level))
            take_in(wf_level_row(launch, level, 0)[stretch.line]);
    }
    WF_NO_UNROLL
    for (int done = 0; done < stretch.rank;) { /* by each digit of the rank that is not 0 */
        const uint32_t top_bit = 31 - wf_leading_zeros32(stretch.rank - done);
        done = stretch.rank & -(1 << (top_bit - top_bit % WF_STRETCH_RADIX_BITS));
        take_in(wf_stretch_totals(launch, done - 1)[stretch.line]);
    }
    if (!has_before) { /* the first item is its own result */
        before = wf_staged_item(s, wf_staged(*stretch.top));
        *stretch.top = wf_staged_result(s, before);
    }
    wf_visit_rows<WF_ROWS_AT_ONCE>(stretch, !has_before, wf_width_of(launch).value,
                                   [&](const wf_staged &x, wf_staged *place) {
                                       const wf_item through = wf_extend_prefix(s, before, wf_staged_item(s, x));
                                       *place = wf_staged_result(s, WF_EXCLUSIVE ? before : through);
                                       before = through;
                                   });
}
#endif

/* For the block. Tickets go out in the order that blocks start, so a tile waits only for blocks that already run. */
WF_INLINE uint32_t wf_draw_column_tile(const wf_column_scan_launch &launch) {
    uint32_t *ticket = (uint32_t *)wf_shared_memory();
    if (wf_thread() == 0)
        *ticket = wf_atomic_add_u32((uint32_t *)launch.scratch.zeroed, 1);
    wf_sync_block();
    return *ticket;
}

WF_KERNEL(wf_scan_columns, WF_THREADS, WF_RESIDENT, wf_column_scan_launch) {
    const wf_state *s = &state;
    const uint32_t number = launch.takes_tickets ? wf_draw_column_tile(launch) : wf_block();
    const wf_column_tile tile = wf_column_tile_at(launch, number);
    const bool looks_back = launch.bands.pieces > 1;
    if (looks_back) {
        wf_zero_stale(launch.scratch);
        if (tile.band + 1 < launch.bands.pieces && wf_thread() < tile.lines)
            wf_column_slot(launch, tile.band, tile.segment + wf_thread()).warm();
    }
    wf_load_tile(s, launch, tile);
    /* Keeps memory busy while blocks compute and wait. */
    if (WF_PREFETCHES && launch.prefetched_ahead && number + launch.prefetched_ahead < wf_blocks())
        wf_prefetch_tile(s, launch, wf_column_tile_at(launch, number + launch.prefetched_ahead));

    if (looks_back || launch.stretches.value > 1) {
        const wf_item *totals = wf_fold_stretches(s, launch, tile);
        if (looks_back)
            wf_look_up_columns(s, launch, tile, totals);
    }
    WF_NO_UNROLL
    for (int k = wf_thread(); k < launch.lines.value * launch.stretches.value; k += WF_THREADS) {
        const wf_column_stretch stretch = wf_column_stretch_at(launch, tile, k);
        if (stretch.rows)
            wf_scan_rows(s, launch, tile, stretch);
    }
    wf_store_tile(s, launch, tile);
}
