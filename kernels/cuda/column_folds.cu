/* Reduces and scans the columns of matrices. A thread goes down one column of a band, beside its neighbours' columns.
 * Where columns are too few to fill a warp, it takes several rows at once, and scans them by shuffles.
 *
 * Matrices have several bands only if their columns are too few to fill the card. The bands are then folded, their
 * totals are reduced or scanned as a smaller level, and a scan reads its items a second time. */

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

/* Calls store(i, before, through) for each item i of the band, with the folds before and through it, and gives the last
 * of those. They begin with `running`, if it `has_start`. */
template <bool DEEP, class LOAD, class STORE>
WF_INLINE wf_item wf_walk_band(const wf_state *s, const wf_columns_launch &launch, const wf_band &band, wf_item running,
                               bool has_start, LOAD load, STORE store) {
    enum { BATCH = DEEP ? (WF_GRAIN + 1) / 2 : WF_GRAIN };
    const int depth = DEEP ? launch.depth : 1, width = (int)launch.columns, lane = wf_lane();
    const int64_t step = depth * launch.columns;
    int64_t first = band.first;
    WF_NO_UNROLL
    for (int64_t left = band.rows; left > 0; left -= BATCH * depth, first += BATCH * step) {
        const int rows = wf_within(left, BATCH * depth), own = band.rank < depth ? rows - band.rank : 0;
        wf_item items[BATCH] = {};
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (b * depth < own)
                items[b] = load(first + b * step);
        }
        WF_UNROLL
        for (int b = 0; b < BATCH; b++) {
            if (b * depth >= rows)
                break;
            const bool holds = !DEEP || b * depth < own;
            wf_item through = items[b], before = running;
            WF_NO_UNROLL
            for (int distance = 1; distance < depth; distance *= 2) {
                const wf_item above = wf_shuffle(through, lane - distance * width);
                if (holds && band.rank >= distance)
                    through = wf_combine(s, above, through);
            }
            if (holds && (b || has_start))
                through = wf_combine(s, running, through);
            running = through;
            if constexpr (DEEP) {
                const wf_item above = wf_shuffle(through, lane - width);
                before = band.rank ? above : before;
                running = wf_shuffle(through, (wf_within(rows - b * depth, depth) - 1) * width + (int)band.column);
            }
            if (holds)
                store(first + b * step, before, through);
        }
        has_start = true;
    }
    return running;
}

template <bool DEEP, class LOAD>
WF_INLINE void wf_fold_band(const wf_state *s, const wf_columns_launch &launch, LOAD load) {
    const wf_band band = wf_band_of<DEEP>(launch);
    if (!band.exists)
        return;
    const wf_item total =
        wf_walk_band<DEEP>(s, launch, band, wf_item(), false, load, [](int64_t, const wf_item &, const wf_item &) {});
    if (band.rank)
        return;
    if (WF_SCANS || launch.next_level)
        *band.total(launch) = total;
    else
        wf_store_reduced(s, band.segment(launch), band.matrix * launch.item_rows * launch.columns + band.column,
                         launch.columns, band.rows, total);
}

#if WF_IN_PART(0)
WF_KERNEL(wf_fold_columns, WF_THREADS, 0, wf_columns_launch) {
    wf_admit_next_launch();
    const auto load = [&](int64_t i) { return wf_load(&state, i); };
    if (launch.depth)
        wf_fold_band<true>(&state, launch, load);
    else
        wf_fold_band<false>(&state, launch, load);
}

WF_KERNEL(wf_fold_level, WF_THREADS, 0, wf_columns_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    wf_fold_band<false>(&state, launch, [&](int64_t i) { return ((const wf_item *)launch.level)[i]; });
}
#endif

#if WF_SCANS && WF_IN_PART(1)
/* The next level has been scanned. Initial values enter at the first level alone. */
template <bool DEEP, bool WITH_INIT, class LOAD, class STORE>
WF_INLINE void wf_scan_band(const wf_state *s, const wf_columns_launch &launch, LOAD load, STORE store) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const wf_band band = wf_band_of<DEEP>(launch);
    if (!band.exists)
        return;
    wf_item start = {};
    if (band.index)
        start = band.total(launch)[-launch.columns];
    if (WITH_INIT) {
        const wf_item init = wf_init(s, band.segment(launch));
        start = band.index ? wf_combine(s, init, start) : init;
    }
    wf_walk_band<DEEP>(s, launch, band, start, WITH_INIT || band.index, load, store);
}

WF_KERNEL(wf_scan_columns, WF_THREADS, 0, wf_columns_launch) {
    const auto load = [&](int64_t i) { return wf_load(&state, i); };
    const auto store = [&](int64_t i, const wf_item &before, const wf_item &through) {
        wf_store(&state, i, WF_EXCLUSIVE ? before : through);
    };
    if (launch.depth)
        wf_scan_band<true, WF_HAS_INIT>(&state, launch, load, store);
    else
        wf_scan_band<false, WF_HAS_INIT>(&state, launch, load, store);
}

WF_KERNEL(wf_scan_level, WF_THREADS, 0, wf_columns_launch) {
    wf_item *level = (wf_item *)launch.level;
    wf_scan_band<false, false>(
        &state, launch, [&](int64_t i) { return level[i]; },
        [&](int64_t i, const wf_item &, const wf_item &through) { level[i] = through; });
}
#endif
