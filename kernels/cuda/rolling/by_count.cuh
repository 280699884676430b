/* The windows of a thread's run, by count. */
#pragma once
#include "kernels/cuda/rolling/tables.cuh"

/* Windows shorter than a run are folded directly. They have a halo, so all their rows are in the tile. */
WF_INLINE void wf_fold_short_windows(const wf_staged_rows<wf_item_source> &items, const wf_run_lines &lines, int reach,
                                     wf_item folds[WF_RUN]) {
    const int past_head = wf_within(items.place.own_row() - lines.head, WF_RUN);
    uint32_t longer = lines.inside; /* the rows with at least `back` before them in their line */
    WF_NO_UNROLL
    for (int back = 1; back <= reach; back++) {
        longer = (longer << 1 | (past_head >= back)) & ~lines.begins;
        const wf_item_rows earlier = wf_items_from(items, items.place.own_row() - back);
        WF_UNROLL_BY(WF_RUN_UNROLLING)
        for (int j = 0; j < WF_RUN; j++) {
            if (longer >> j & 1)
                folds[j] = wf_combine(items.s, earlier[j], folds[j]);
        }
    }
}

/* Completes the windows of the first `open` rows, of which row j holds min(by_count - j, by_head) rows of `earlier`. */
WF_INLINE void wf_walk_back(const wf_state *s, const wf_item_rows &earlier, wf_partial_fold whole, int open,
                            int by_count, int by_head, wf_item folds[WF_RUN]) {
    wf_backward_fold walk(s, earlier[-1], whole);
    const int nearest = by_count - (open - 1) < by_head ? by_count - (open - 1) : by_head;
    WF_UNROLL_BY(WF_RUN_UNROLLING > 1 && WF_ITEM_BYTES <= 4 ? WF_RUN : 1)
    for (int back = 2; back <= WF_RUN; back++) {
        if (back <= nearest)
            walk.prepend(s, earlier[-back]);
    }
    const wf_item_rows starts = earlier.moved_by(-by_count);
    const uint32_t completed = (1U << open) - 1, moving = completed >> 1 & ~0U << wf_within(by_count - by_head, WF_RUN);
    WF_UNROLL_BY(WF_RUN_UNROLLING)
    for (int j = WF_RUN - 1; j >= 0; j--) {
        if (moving >> j & 1)
            walk.prepend(s, starts[j]);
        if (completed >> j & 1)
            folds[j] = wf_combine(s, walk.value(s), folds[j]);
    }
}

/* For the whole block. The windows of rows before `first_stored` may stay incomplete. */
WF_INLINE void wf_fold_windows(wf_staged_rows<wf_item_source> &items, const wf_run_lines &lines, int64_t tile_reach,
                               int first_stored, wf_item folds[WF_RUN]) {
    const wf_state *s = items.s;
    const wf_place &place = items.place;
    const int64_t reach = place.launch.lines.reach;
    const int64_t past_head = wf_earlier(place.own_row() - lines.head, place.own_row() + tile_reach);
    const bool is_stored = place.own_row() >= first_stored;
    items.fetch_all(lines, tile_reach);

    /* The first `open` rows have windows that start before the run, and all hold so many whole `runs` there. */
    const int open = is_stored && past_head && reach >= WF_RUN - 1
                         ? wf_trailing_zeros32(lines.begins | 1U << wf_within(reach, WF_RUN))
                         : 0;
    const int64_t runs = open ? wf_whole_runs(wf_earlier(reach - (open - 1), past_head)) : 0;
    const wf_partial_fold in_earlier_tiles = wf_fold_earlier_tiles(s, place, runs);
    items.await();

    wf_read_run(items, lines, folds);
    if (reach < WF_RUN - 1) {
        wf_fold_short_windows(items, lines, is_stored ? (int)reach : 0, folds);
        return;
    }
    WF_UNROLL_BY(WF_RUN_UNROLLING)
    for (int j = 1; j < WF_RUN; j++) {
        if (!(lines.begins >> j & 1))
            folds[j] = wf_combine(s, folds[j - 1], folds[j]);
    }
    const int held_before = wf_within(wf_earlier(reach - (WF_RUN - 1), past_head), place.own_row());
    wf_tabulate_runs(s, place, folds[WF_RUN - 1], lines.begins > 1 ? 0 : 1 + held_before / WF_RUN);
    if (!open)
        return;

    /* The rows to be walked are all in the tile, or all among the staged earlier ones. */
    const int64_t skipped = runs * WF_RUN, end = place.own_row() - skipped;
    wf_walk_back(s, wf_items_from(items, end, end <= 0), wf_with_own_tile(s, place, in_earlier_tiles, runs), open,
                 wf_within(reach - skipped, 3 * WF_RUN), wf_within(past_head - skipped, 3 * WF_RUN), folds);
}
