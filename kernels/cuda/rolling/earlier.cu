/* The launches that come before a rolling fold, in this order: they find the ragged segments, and what windows hold of
 * earlier tiles. */
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/rolling/tables.cuh"

WF_INLINE int64_t wf_thread_in_grid(void) {
    return (int64_t)wf_block() * WF_THREADS + wf_thread();
}

#if WF_IN_RAGGED
/* A thread marks a segment, and its warp tells the tiles that the segment runs into. */
WF_KERNEL(wf_mark_lines, WF_THREADS, 0, wf_rolling_launch) {
    wf_admit_next_launch();
    wf_zero_stale(launch.scratch);
    const wf_lines &lines = launch.lines;
    const int64_t count = wf_resolve_count(launch.count), segments = wf_resolve_count(launch.segments);
    WF_NO_UNROLL
    for (int64_t r = wf_thread_in_grid(); r - wf_lane() < segments; r += (int64_t)wf_blocks() * WF_THREADS) {
        const wf_segment own = r < segments ? wf_mark_segment(&state, &lines, r, segments, count) : wf_segment();
        const int64_t next_tile = own.begin / lines.tile_step + 1, own_end = own.begin + own.length;
        WF_NO_UNROLL
        for (uint32_t lanes = wf_ballot(next_tile * lines.tile_step < own_end); lanes; lanes &= lanes - 1) {
            const int lane = wf_trailing_zeros32(lanes);
            const int64_t begin = wf_shuffle_length(own.begin, lane), end = wf_shuffle_length(own_end, lane);
            WF_NO_UNROLL
            for (int64_t tile = wf_shuffle_length(next_tile, lane) + wf_lane();
                 tile < launch.tiles && tile * lines.tile_step < end; tile += 32)
                lines.heads[tile] = begin + 1;
        }
    }
}
#endif

/* For the kernels with a thread for each tile of each column. */
struct wf_tile_of_column {
    int64_t tile, column;
};

WF_INLINE wf_tile_of_column wf_own_tile(const wf_rolling_launch &launch) {
    const int64_t slot = wf_thread_in_grid(), tile = WF_IN_COLUMNS ? slot / launch.lines.width : slot;
    return {tile, slot - wf_index_at(&launch.lines, tile, 0)};
}

#if WF_BY_TIME
WF_KERNEL(wf_start_tiles, WF_THREADS, 0, wf_rolling_launch) {
    wf_admit_next_launch();
    wf_await_earlier_launch();
    const auto [tile, column] = wf_own_tile(launch);
    const wf_lines *lines = &launch.lines;
    const int64_t row = tile * lines->tile_step;
    if (row < wf_height_of(launch))
        launch.starts[wf_thread_in_grid()] = wf_start_by_time(&state, lines, wf_head_of_tile(lines, tile), row, column);
}
#endif

/* Finds the suffixes of a tile's runs, as far as the next tile's first window holds them. */
WF_KERNEL(wf_fold_suffixes, WF_THREADS, 0, wf_rolling_launch) {
    const wf_state *s = &state;
    wf_admit_next_launch();
    wf_await_earlier_launch();
    const wf_place place = wf_place_of(launch);
    const int64_t reach = wf_reach_of_tile(launch, place.tile + 1, place.column);
    const int held_runs = wf_within(reach, place.runs * WF_RUN) / WF_RUN, first_run = place.runs - held_runs;
    if (!WF_IN_COLUMNS && !held_runs)
        return;

    const wf_staged_rows<wf_item_source> items = wf_room_for_rows<wf_item_source>(s, place);
    items.fetch(first_run * WF_RUN, place.rows ? held_runs * WF_RUN : 0, first_run * WF_RUN);
    items.await();
    const bool is_held = place.rows && place.run >= first_run;
    wf_item total = {};
    if (is_held) {
        const wf_item_rows own = wf_items_from(items, place.own_row());
        total = own[0];
        WF_UNROLL_BY(WF_RUN_UNROLLING)
        for (int j = 1; j < WF_RUN; j++)
            total = wf_combine(s, total, own[j]);
    }
    wf_tabulate_runs(s, place, total, is_held ? place.run - first_run + 1 : 0);
    if (!is_held)
        return;

    wf_partial_fold suffix = {};
    wf_prepend_runs(s, place, &suffix, place.runs, place.runs - place.run - 1);
    suffix.prepend(s, total);
    ((wf_item *)launch.suffixes)[place.slot(place.tile * place.runs + place.run)] = suffix.total;
    if (place.run == 0 && launch.tile_levels)
        ((wf_item *)launch.spans)[place.slot(place.tile)] = suffix.total;
}

/* Makes the WF_LEVELS_AT_ONCE levels of the table of tiles that follow `first_level`. */
WF_KERNEL(wf_tabulate_tiles, WF_THREADS, 0, wf_rolling_launch) {
    wf_admit_next_launch();
    wf_await_earlier_launch();
    const auto [tile, column] = wf_own_tile(launch);
    const int64_t held_tiles = wf_reach_of_tile(launch, tile + 1, column) / launch.lines.tile_step;
    const int levels = wf_within(launch.tile_levels - 1 - launch.first_level, WF_LEVELS_AT_ONCE);
    const int entries = wf_within(held_tiles >> launch.first_level, 1 << levels);
    if (entries < 2)
        return;
    const int64_t level_step = launch.tiles * launch.lines.width, step = launch.lines.width << launch.first_level;
    wf_item *own = (wf_item *)launch.spans + launch.first_level * level_step + wf_thread_in_grid();

    /* The loads do not depend on each other, and all come before the stores. */
    enum { MOST = 1 << WF_LEVELS_AT_ONCE, UNROLLING = WF_ITEM_BYTES <= 8 ? MOST : 1 };
    wf_item loaded[UNROLLING];
    WF_UNROLL
    for (int k = 0; k < UNROLLING; k++)
        loaded[k] = own[k < entries ? -k * step : 0];
    wf_item total = loaded[0];
    WF_UNROLL_BY(UNROLLING)
    for (int k = 1; k < MOST; k++) {
        if (k >= entries)
            break;
        total = wf_combine(&state, UNROLLING > 1 ? loaded[k % UNROLLING] : own[-k * step], total);
        if (!(k & (k + 1)))
            own[wf_trailing_zeros32(k + 1) * level_step] = total;
    }
}
