/* The windows of a thread's run, by time. */
#pragma once
#include "kernels/cuda/rolling/tables.cuh"

struct wf_time_source {
    typedef wf_time type;
    static constexpr bool is_staged = true;

    static type load(const wf_state *s, int64_t i) {
        return wf_load_time(s, i);
    }
#ifdef WF_TIME_PLAIN
    static constexpr bool is_plain = true;
    static const wf_array_state &array(const wf_state *s) {
        return s->WF_TIME_PLAIN;
    }
#else
    static constexpr bool is_plain = false;
#endif
};

/* The first staged row from `low` up to `row` that is recent, among the next 2 * step. */
WF_INLINE int wf_bisect_times(const wf_staged_rows<wf_time_source> &times, wf_age_limit limit, wf_time now, int low,
                              int row, int step) {
    WF_UNROLL_BY(3)
    for (; step; step >>= 1) {
        if (low + step <= row && !wf_is_recent(limit, times.at(low + step - 1), now))
            low += step;
    }
    return low;
}

/* The start of a window that holds the tile's first row, but no staged row before that. It is not before `low`. */
WF_OUTLINE int64_t wf_start_among_hidden(const wf_state *s, int64_t first_index, int64_t step, int64_t low,
                                         wf_time now) {
    const wf_age_limit limit = wf_read_age_limit(s);
    for (int64_t high = 0; low < high;) {
        const int64_t middle = (low + high) >> 1;
        if (wf_is_recent(limit, wf_load_time(s, first_index + middle * step), now))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* For the whole block: how many rows before the run each window holds, or less than 0 if it starts within the run. The
 * times use the shared memory before the items do. */
WF_INLINE void wf_find_starts(const wf_state *s, const wf_place &place, const wf_run_lines &lines, int64_t tile_reach,
                              int64_t held[WF_RUN]) {
    enum { NEAR_STEP = 4 };
    wf_staged_rows<wf_time_source> times = wf_room_for_rows<wf_time_source>(s, place);
    times.fetch_all(lines, tile_reach);
    const wf_age_limit limit = wf_read_age_limit(s);
    wf_time before = !place.run && !(lines.begins & 1) ? wf_load_time(s, place.index(-1)) : 0;
    times.await();
    if (place.run)
        before = times.at(place.own_row() - 1);

    int64_t start = wf_later(lines.head, -tile_reach);
    int staged = (int)(start < 0 ? start - times.earlier_end : start);
    WF_UNROLL
    for (int j = 0; j < WF_RUN; j++) {
        const int row = place.own_row() + j;
        const wf_time now = lines.inside >> j & 1 ? times.at(row) : 0;
        if (lines.begins >> j & 1) {
            start = staged = row;
            before = now;
        } else {
            const int low = staged;
            if (j)
                staged = wf_bisect_times(times, limit, now, low, row, NEAR_STEP);
            if (!j || WF_RARELY(staged - low == 2 * NEAR_STEP - 1))
                staged =
                    wf_bisect_times(times, limit, now, staged, row, 1U << 31 >> wf_leading_zeros32((row - staged) | 1));
            if (WF_RARELY(!staged && start < 0 && times.earlier_end))
                start = wf_start_among_hidden(s, place.index(0), wf_index_at(&place.launch.lines, 1, 0),
                                              wf_later(start, times.earlier_end), now);
            else
                start = staged < 0 ? staged + times.earlier_end : staged;
        }
        if (WF_RARELY(!(before <= now)))
            wf_check_time(s, place.index(row), before, now);
        before = now;
        held[j] = place.own_row() - start;
    }
    wf_sync_block();
}

/* From the run's items, the part of each window that lies in the run. */
WF_INLINE void wf_fold_own_rows(const wf_staged_rows<wf_item_source> &items, const int64_t held[WF_RUN],
                                wf_item folds[WF_RUN]) {
    const wf_item_rows own = wf_items_from(items, items.place.own_row());
    int first = 0;
    WF_UNROLL_BY(WF_RUN_UNROLLING)
    for (int j = 1; j < WF_RUN; j++) {
        const int previous = first;
        first = held[j] < 0 ? -(int)held[j] : 0;
        if (first == previous) {
            folds[j] = wf_combine(items.s, folds[j - 1], folds[j]);
            continue;
        }
        WF_UNROLL_BY(WF_ITEM_BYTES <= 4 ? WF_RUN : 1)
        for (int k = j - 1; k > 0; k--) {
            if (k >= first)
                folds[j] = wf_combine(items.s, own[k], folds[j]);
        }
    }
}

/* The least of `held` that is above 0, or 0. */
WF_INLINE int64_t wf_nearest_start(const int64_t held[WF_RUN]) {
    int64_t least = 0;
    WF_UNROLL
    for (int j = 0; j < WF_RUN; j++)
        least = held[j] > 0 ? held[j] : least;
    return least;
}

/* Completes the windows that start a few rows before so many whole `runs`, and zeroes their `held`. */
WF_INLINE void wf_walk_back(const wf_staged_rows<wf_item_source> &items, int64_t runs, wf_partial_fold whole,
                            int64_t held[WF_RUN], wf_item folds[WF_RUN]) {
    enum { MOST_WALKED = 3 * WF_RUN };
    const wf_state *s = items.s;
    const int64_t skipped = runs * WF_RUN, end = items.place.own_row() - skipped;
    const bool are_staged = !items.earlier_end || end <= items.earlier_end || end >= MOST_WALKED;
    const wf_item_rows earlier = wf_items_from(items, end, end <= 0);
    const auto item = [&](int back) { return WF_RARELY(!are_staged) ? earlier.loaded(-back) : earlier[-back]; };
    wf_backward_fold walk(s, item(1), whole);
    int walked = 1;
    WF_UNROLL_BY(WF_RUN_UNROLLING)
    for (int j = WF_RUN - 1; j >= 0; j--) {
        const uint64_t wanted = held[j] - skipped;
        if (wanted - 1 >= MOST_WALKED)
            continue;
        WF_NO_UNROLL
        while (walked < (int)wanted)
            walk.prepend(s, item(++walked));
        folds[j] = wf_combine(s, walk.value(s), folds[j]);
        held[j] = 0;
    }
}

/* For the whole block. The tables are asked again wherever the starts leap. */
WF_INLINE void wf_fold_windows(wf_staged_rows<wf_item_source> &items, const wf_run_lines &lines, int64_t tile_reach,
                               int first_stored, wf_item folds[WF_RUN]) {
    const wf_state *s = items.s;
    const wf_place &place = items.place;
#if defined(WF_STAGED_FROM) && !WF_IN_COLUMNS
    if (wf_thread() == 0 && s->WF_STAGED_FROM.stride == WF_STAGED_BYTES)
        wf_prefetch_bytes(s->WF_STAGED_FROM.data + place.first_row * WF_STAGED_BYTES, place.rows * WF_STAGED_BYTES);
#endif
    int64_t held[WF_RUN];
    wf_find_starts(s, place, lines, tile_reach, held);
    items.fetch_all(lines, tile_reach);
    int64_t nearest = wf_nearest_start(held), runs = nearest ? wf_whole_runs(nearest) : 0;
    wf_partial_fold in_earlier_tiles = wf_fold_earlier_tiles(s, place, runs);
    items.await();

    wf_read_run(items, lines, folds);
    wf_fold_own_rows(items, held, folds);
    const int64_t last = held[WF_RUN - 1];
    wf_tabulate_runs(s, place, folds[WF_RUN - 1], last < 0 ? 0 : 1 + wf_within(last, place.own_row()) / WF_RUN);
    WF_NO_UNROLL
    while (nearest) {
        wf_walk_back(items, runs, wf_with_own_tile(s, place, in_earlier_tiles, runs), held, folds);
        nearest = wf_nearest_start(held);
        if (WF_RARELY(nearest)) {
            runs = wf_whole_runs(nearest);
            in_earlier_tiles = wf_fold_earlier_tiles(s, place, runs);
        }
    }
}
