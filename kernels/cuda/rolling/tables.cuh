/* Tables that give the fold of any number of successive runs or tiles. At each level, an entry is the fold of the
 * 2^level that end with its own. It is made only if a window holds them all, so the operator never joins two lines. */
#pragma once
#include "kernels/cuda/rolling/staged_rows.cuh"

/* A fold that may have no items yet. */
struct wf_partial_fold {
    wf_item total;
    bool has_items;

    void prepend(const wf_state *s, const wf_item &left) {
        total = has_items ? wf_combine(s, left, total) : left;
        has_items = true;
    }
};

/* Puts before `fold` the `count` entries that end with `last`. Entries lie `step` apart, and levels `level_step`. It
 * has AT_ONCE loads in flight. */
template <int AT_ONCE, class NUMBER>
WF_INLINE void wf_prepend_entries(const wf_state *s, wf_partial_fold *fold, const wf_item *last, NUMBER count,
                                  NUMBER step, NUMBER level_step) {
    WF_NO_UNROLL
    while (count) {
        wf_item loaded[AT_ONCE];
        int found = 0;
        WF_UNROLL
        for (int k = 0; k < AT_ONCE; k++, count &= count - 1) {
            if (!count)
                break;
            const int level = sizeof count == 4 ? wf_trailing_zeros32(count) : wf_trailing_zeros64(count);
            loaded[k] = last[level * level_step];
            last -= step << level;
            found = k + 1;
        }
        WF_UNROLL
        for (int k = 0; k < AT_ONCE; k++) {
            if (k < found)
                fold->prepend(s, loaded[k]);
        }
    }
}

/* For the whole block. `held` is how many runs, up to this thread's, a window holds; `total` is that of the last. */
WF_INLINE void wf_tabulate_runs(const wf_state *s, const wf_place &place, wf_item total, int held) {
    wf_item *own = wf_room_for_table(place) + wf_thread();
    WF_NO_UNROLL
    for (int level = 0; level < place.launch.levels; level++, own += WF_RUNS) {
        if (held >> level) {
            if (level)
                total = wf_combine(s, own[-WF_RUNS - (1 << (place.shift + level - 1))], total);
            *own = total;
        }
        wf_sync_block();
    }
}

/* The `count` runs of this thread's column that come before run `end`. */
WF_INLINE void wf_prepend_runs(const wf_state *s, const wf_place &place, wf_partial_fold *fold, int end, int count) {
    const wf_item *last = wf_room_for_table(place) + (end - 1) * (1 << place.shift) + place.own_column();
    wf_prepend_entries<1, int>(s, fold, last, count, 1 << place.shift, WF_RUNS);
}

/* Of so many `rows` before a run, at least 1, the whole runs that leave some rows over. */
WF_INLINE int64_t wf_whole_runs(int64_t rows) {
    return WF_RARELY(rows >> 32) ? (rows - 1) / WF_RUN : ((uint32_t)rows - 1) / WF_RUN;
}

/* Of the `count` runs before this thread's, the fold of those in earlier tiles. */
WF_INLINE wf_partial_fold wf_fold_earlier_tiles(const wf_state *s, const wf_place &place, int64_t count) {
    enum { AT_ONCE = WF_ITEM_BYTES <= 8 && !WF_BY_TIME ? 4 : 1 }; /* where there are registers to spare */
    const wf_rolling_launch &launch = place.launch;
    wf_partial_fold fold = {};
    count -= place.run;
    if (count > 0) {
        const wf_item suffix = ((const wf_item *)launch.suffixes)[place.slot(place.tile * place.runs - count)];
        const int64_t width = WF_IN_COLUMNS ? launch.lines.width : 1;
        wf_prepend_entries<AT_ONCE, int64_t>(s, &fold, (const wf_item *)launch.spans + place.slot(place.tile - 1),
                                             (count - 1) >> wf_trailing_zeros32(place.runs), width,
                                             launch.tiles * width);
        fold.prepend(s, suffix);
    }
    return fold;
}

/* From that, the fold of them all. */
WF_INLINE wf_partial_fold wf_with_own_tile(const wf_state *s, const wf_place &place, const wf_partial_fold &earlier,
                                           int64_t count) {
    wf_partial_fold fold = {};
    wf_prepend_runs(s, place, &fold, place.run, wf_within(count, place.run));
    if (earlier.has_items)
        fold.prepend(s, earlier.total);
    return fold;
}

/* Single rows, and after them any whole runs. If the two were joined at once, each further row would round at the size
 * of the whole window. */
struct wf_backward_fold {
    wf_item rows;
    wf_partial_fold runs;

    wf_backward_fold(const wf_state *s, const wf_item &row, const wf_partial_fold &whole) : rows(row), runs(whole) {
        if (!WF_DRIFTS && runs.has_items)
            rows = wf_combine(s, rows, runs.total);
    }
    void prepend(const wf_state *s, const wf_item &row) {
        rows = wf_combine(s, row, rows);
    }
    wf_item value(const wf_state *s) const {
        return WF_DRIFTS && runs.has_items ? wf_combine(s, rows, runs.total) : rows;
    }
};
