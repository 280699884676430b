/* Reduces and scans the columns of matrices. A thread goes down one column of a band, beside its neighbours' columns.
 * Where columns are too few to fill a warp, it takes several rows at once, and scans them by shuffles.
 *
 * Matrices have several bands only if their columns are too few to fill the card. The bands are then folded, and their
 * totals are folded as a smaller level. A scan reads its items a second time, with a prefix from each level. A sum of
 * reals adds those one by one, for the reason in block/rising.cuh. */
#include "kernels/common/segments.h"
#include "kernels/common/subtotals.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/staged.cuh"
#include "kernels/cuda/block/warp.cuh"
#include "kernels/cuda/segments/segmented_fold_launch.h"

#define WF_ADDS_LEVELS (WF_SCANS && WF_SUMS_REALS)

struct wf_band {
    int64_t matrix, column, index;
    int64_t first, rows; /* this lane's first item, and the rows of the band from there on */
    int rank;            /* this lane's row among those that the warp takes at once */
    bool exists;

    int64_t segment(const wf_columns_launch &launch) const {
        return matrix * launch.columns + column;
    }
    wf_item *total(const wf_columns_launch &launch) const {
        return (wf_item *)launch.next_level + (matrix * launch.bands + index) * launch.columns + column;
    }
};

template <bool DEEP> WF_INLINE wf_band wf_band_of(const wf_columns_launch &launch) {
    const uint64_t thread = (uint64_t)wf_block() * WF_THREADS + wf_thread();
    const uint64_t unit = DEEP ? thread / 32 : thread / (uint64_t)launch.columns;
    wf_band band;
    band.rank = DEEP ? wf_lane() / (int)launch.columns : 0;
    band.column = DEEP ? wf_lane() - band.rank * launch.columns : (int64_t)(thread - unit * launch.columns);
    band.matrix = (int64_t)(launch.bands == 1 ? unit : unit / (uint64_t)launch.bands);
    band.index = (int64_t)unit - band.matrix * launch.bands;
    const int64_t top = band.index * launch.band_rows;
    band.first = (band.matrix * launch.rows + top + band.rank) * launch.columns + band.column;
    band.rows = launch.rows - top < launch.band_rows ? launch.rows - top : launch.band_rows;
    band.exists = band.matrix < launch.matrices;
    return band;
}

/* For a warp that takes `depth` rows at once. The lower half of each span of rows gets the total of the upper half, so
 * that a sum rises. */
WF_INLINE wf_item wf_scan_rows(const wf_state *s, wf_item x, bool holds, int rank, int depth, int width) {
    WF_NO_UNROLL
    for (int half = 1; half < depth; half *= 2) {
        const wf_item above = wf_shuffle(x, wf_lane() - ((rank & (half - 1)) + 1) * width);
        if (holds && rank & half)
            x = wf_combine(s, above, x);
    }
    return x;
}

/* The input is held as it is staged, and a level's totals as they are. */
template <class T> WF_INLINE wf_item wf_loaded_item(const wf_state *s, const T &loaded) {
    if constexpr (sizeof(T) < sizeof(wf_item))
        return wf_staged_item(s, loaded);
    else
        return loaded;
}

template <bool GIVES_RESULTS, bool IS_TOTAL>
WF_INLINE wf_item wf_join_row(const wf_state *s, const wf_item &running, const wf_item &x) {
    if constexpr (GIVES_RESULTS)
        return wf_extend_prefix(s, running, x);
    else if constexpr (IS_TOTAL)
        return wf_combine_totals(s, running, x);
    else
        return wf_combine(s, running, x);
}

/* Calls store(i, before, through) for each item i of the band, with the folds before and through it, and gives the last
 * of those. They begin with `running`, if it `has_start`. A reduce that drifts starts each batch anew instead. If the
 * batches ARE_WHOLE, they need no test for each row. */
template <bool DEEP, bool GIVES_RESULTS, int BATCH, bool ARE_WHOLE, class RUNNING, class LOAD, class STORE>
WF_INLINE RUNNING wf_walk_batches(const wf_state *s, const wf_columns_launch &launch, const wf_band &band,
                                  RUNNING running, bool has_start, LOAD load, STORE store) {
    enum { RESTARTS = WF_DRIFTS && !WF_SCANS };
    const int depth = DEEP ? launch.depth : 1, width = (int)launch.columns;
    const int64_t step = depth * launch.columns;
    int64_t first = band.first;
    wf_subtotal batches = {};
    WF_NO_UNROLL
    for (int64_t left = band.rows; left > 0; left -= BATCH * depth, first += BATCH * step) {
        const int rows = ARE_WHOLE ? BATCH * depth : wf_within(left, BATCH * depth);
        const int own = band.rank < depth ? rows - band.rank : 0;
        const auto has_row = [&](int b) { return ARE_WHOLE ? !DEEP || band.rank < depth : b * depth < own; };
        decltype(load(0)) items[BATCH] = {};
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (has_row(b))
                items[b] = load(first + b * step);
        }
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (!ARE_WHOLE && b * depth >= rows)
                break;
            const bool holds = !DEEP || has_row(b);
            const int last_lane =
                ((ARE_WHOLE ? depth : wf_within(rows - b * depth, depth)) - 1) * width + (int)band.column;
            const wf_item x = wf_scan_rows(s, wf_loaded_item(s, items[b]), holds, band.rank, depth, width);
            wf_item through = x, before = running;
#if WF_ADDS_LEVELS
            through = running + x;
            running += DEEP ? wf_shuffle(x, last_lane) : x;
#else
            if (holds && (b || has_start))
                through = wf_join_row<GIVES_RESULTS, sizeof items[b] == sizeof x>(s, running, x);
            running = DEEP ? wf_shuffle(through, last_lane) : through;
#endif
            if constexpr (DEEP) {
                const wf_item above = wf_shuffle(through, wf_lane() - width);
                before = band.rank ? above : before;
            }
            if (holds)
                store(first + b * step, before, through);
        }
        if constexpr (RESTARTS)
            wf_enter_subtotal(s, &batches, left != band.rows, running);
        else
            has_start = true;
    }
    return RESTARTS ? wf_subtotal_value(s, &batches) : running;
}

/* Items of one or two bytes leave little time for each, so their whole batches go apart from the few rows that remain.
 */
template <bool DEEP, bool GIVES_RESULTS, class RUNNING, class LOAD, class STORE>
WF_INLINE wf_item wf_walk_band(const wf_state *s, const wf_columns_launch &launch, wf_band band, RUNNING running,
                               bool has_start, LOAD load, STORE store) {
    enum { LOADED_BYTES = sizeof(load(0)), GRAIN = (WF_GRAIN * WF_STAGED_BYTES + LOADED_BYTES - 1) / LOADED_BYTES };
    enum { BATCH = DEEP ? (GRAIN + 1) / 2 : GRAIN, SPLITS = WF_SPLITS_BATCHES && LOADED_BYTES < sizeof(wf_item) };
    if constexpr (SPLITS) {
        const int64_t rest = band.rows % (BATCH * (DEEP ? launch.depth : 1));
        band.rows -= rest;
        running = wf_walk_batches<DEEP, GIVES_RESULTS, BATCH, true>(s, launch, band, running, has_start, load, store);
        has_start |= band.rows > 0;
        band.first += band.rows * launch.columns;
        band.rows = rest;
    }
    enum { LAST_BATCH = !SPLITS ? BATCH : DEEP ? 1 : 4 };
    return wf_walk_batches<DEEP, GIVES_RESULTS, LAST_BATCH, false>(s, launch, band, running, has_start, load, store);
}

/* How a band's fold starts. That of a sum has no `has_start`: -0.0 changes nothing. */
#if WF_ADDS_LEVELS
constexpr wf_item wf_no_level = -(wf_item)0;
constexpr double wf_no_item = -0.0; /* a band may be long, so its items are added in f64 */
#else
#define wf_no_level wf_item()
#define wf_no_item wf_item()
#endif

template <bool DEEP, class RUNNING, class LOAD, class STORE>
WF_INLINE void wf_fold_band(const wf_state *s, const wf_columns_launch &launch, RUNNING start, LOAD load, STORE store) {
    const wf_band band = wf_band_of<DEEP>(launch);
    if (!band.exists)
        return;
    const wf_item total = wf_walk_band<DEEP, false>(s, launch, band, start, false, load, store);
    if (band.rank)
        return;
    if (launch.next_level)
        *band.total(launch) = total;
    else if (!WF_SCANS)
        wf_store_reduced(s, band.segment(launch), band.matrix * launch.item_rows * launch.columns + band.column,
                         launch.columns, band.rows, total);
}

#if WF_IN_PART(0)
WF_KERNEL(wf_fold_columns, WF_THREADS, 0, wf_columns_launch) {
    wf_admit_next_launch();
    const auto load = [&](int64_t i) { return wf_load_staged(&state, i); };
    const auto drop = [](int64_t, const wf_item &, const wf_item &) {};
    if (launch.depth)
        wf_fold_band<true>(&state, launch, wf_no_item, load, drop);
    else
        wf_fold_band<false>(&state, launch, wf_no_item, load, drop);
}

WF_KERNEL(wf_fold_level, WF_THREADS, 0, wf_columns_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    wf_item *level = (wf_item *)launch.level;
    const auto keep_prefix = [&](int64_t i, const wf_item &before, const wf_item &) {
        if (WF_SCANS)
            level[i] = before;
    };
    wf_fold_band<false>(
        &state, launch, wf_no_level, [&](int64_t i) { return level[i]; }, keep_prefix);
}
#endif

#if WF_SCANS && WF_IN_PART(1)
/* Calls visit(k, prefix) for each upper level k that has something before the band, from the lowest. */
template <class VISIT>
WF_INLINE void wf_visit_prefixes(const wf_column_scan_launch &launch, const wf_band &band, VISIT visit) {
    uint32_t row = (uint32_t)band.index;
    WF_UNROLL_BY(WF_ADDS_LEVELS ? WF_MOST_UPPER_LEVELS : 1)
    for (int k = 0; k < WF_MOST_UPPER_LEVELS && row; k++) {
        const wf_upper_level &level = launch.upper[k];
        if (row % level.band_rows)
            visit(k, ((const wf_item *)
                          level.prefixes)[(band.matrix * level.rows + row) * launch.first.columns + band.column]);
        row /= level.band_rows;
    }
}

template <bool DEEP> WF_INLINE void wf_scan_band(const wf_state *s, const wf_column_scan_launch &launch) {
    const wf_band band = wf_band_of<DEEP>(launch.first);
    if (!band.exists)
        return;
    const auto load = [&](int64_t i) { return wf_load_staged(s, i); };
#if WF_ADDS_LEVELS
    wf_item addends[WF_MOST_UPPER_LEVELS + 1];
    for (wf_item &addend : addends)
        addend = wf_no_level;
    wf_visit_prefixes(launch, band, [&](int k, wf_item prefix) { addends[k] = prefix; });
    if (WF_HAS_INIT)
        addends[WF_MOST_UPPER_LEVELS] = wf_init(s, band.segment(launch.first));
    wf_walk_band<DEEP, true>(s, launch.first, band, wf_no_item, false, load,
                             [&](int64_t i, wf_item before, wf_item through) {
                                 wf_item sum = WF_EXCLUSIVE ? before : through;
                                 for (const wf_item addend : addends)
                                     sum = addend + sum;
                                 wf_store(s, i, sum);
                             });
#else
    wf_item start = {};
    bool has_start = false;
    const auto prepend = [&](int, const wf_item &left) {
        start = has_start ? wf_combine(s, left, start) : left;
        has_start = true;
    };
    wf_visit_prefixes(launch, band, prepend);
    if (WF_HAS_INIT)
        prepend(0, wf_init(s, band.segment(launch.first)));
    wf_walk_band<DEEP, true>(s, launch.first, band, start, has_start, load,
                             [&](int64_t i, const wf_item &before, const wf_item &through) {
                                 wf_store(s, i, WF_EXCLUSIVE ? before : through);
                             });
#endif
}

WF_KERNEL(wf_scan_columns, WF_THREADS, 0, wf_column_scan_launch) {
    wf_await_earlier_launch();
    if (launch.first.depth)
        wf_scan_band<true>(&state, launch);
    else
        wf_scan_band<false>(&state, launch);
}
#endif
