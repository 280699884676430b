/* A rolling fold. A thread takes a run of rows. The window of each is
 *
 *     the end of an earlier run, then whole runs, then the start of its own run,
 *
 * or lies within the run. The thread folds its own run forwards, asks the tables once for the whole runs, and folds the
 * earlier rows backwards, one more for each window. So no cost depends on the window, and nothing is subtracted.
 *
 * Tiles overlap by a halo if windows are short. Otherwise earlier.cu tabulates what lies before each tile. */
#if WF_BY_TIME
#include "kernels/cuda/rolling/by_time.cuh"
#else
#include "kernels/cuda/rolling/by_count.cuh"
#endif

#if WF_IN_PART(1)
#include "kernels/cuda/rolling/earlier.cu"
#endif

/* Through the tile's room, so that successive threads store successive items. */
WF_INLINE void wf_store_results(const wf_staged_rows<wf_item_source> &items, const wf_run_lines &lines, int first,
                                const wf_item folds[WF_RUN]) {
    const wf_state *s = items.s;
    const wf_place &place = items.place;
    const uint32_t stored = place.own_row() >= first ? lines.inside : 0;
    if (WF_STAGES_ITEMS)
        wf_sync_block();
    WF_UNROLL_BY(WF_RUN_UNROLLING)
    for (int j = 0; j < WF_RUN; j++) {
        if (!(stored >> j & 1))
            continue;
        wf_item total = folds[j];
#ifdef WF_AGGREGATED_POSITIONS
        const uint32_t begun = lines.begins & ((2U << j) - 1);
        const int64_t head = begun ? place.own_row() + 31 - wf_leading_zeros32(begun) : lines.head;
        total = wf_counted_from(&place.launch.lines, total, place.first_row + head);
#endif
        const wf_staged result = wf_staged_result(s, wf_after_init(s, total));
        if (WF_STAGES_ITEMS)
            items.at(place.own_row() + j) = result;
        else
            wf_store_staged(s, place.index(place.own_row() + j), result);
    }
    if (!WF_STAGES_ITEMS)
        return;
    if (lines.has_gaps) {
        WF_NO_UNROLL
        for (int j = 0; j < WF_RUN; j++) {
            if (stored >> j & 1)
                wf_store_staged(s, place.index(place.own_row() + j), items.at(place.own_row() + j));
        }
        return;
    }
    wf_sync_block();
#if defined(WF_STAGED_FOR) && !WF_IN_COLUMNS
    wf_staged *to = (wf_staged *)s->WF_STAGED_FOR.data + place.index(first);
    if (s->WF_STAGED_FOR.stride == sizeof *to && wf_are_whole_words(to, &items.at(first), place.rows - first)) {
        wf_for_each_word((place.rows - first) * WF_STAGED_BYTES, [&](int word) {
            wf_store_uncut((wf_word<16>::type *)to + word, ((const wf_word<16>::type *)&items.at(first))[word]);
        });
        return;
    }
#endif
    const int64_t i = place.index(place.run), step = wf_index_at(&place.launch.lines, place.runs, 0);
    const wf_staged *own = &items.at(place.run);
    WF_UNROLL_BY(WF_RUN_UNROLLING)
    for (int k = 0; k < WF_RUN; k++) {
        const int row = place.run + k * place.runs;
        if (row >= first && row < place.rows)
            wf_store_staged(s, i + k * step, own[k * WF_RUNS]);
    }
}

#if WF_IN_PART(0)
WF_KERNEL(wf_roll, WF_THREADS, 0, wf_rolling_launch) {
    const wf_state *s = &state;
    wf_await_earlier_launch();
    const wf_place place = wf_place_of(launch);
    const wf_run_lines lines = wf_find_lines(place);
    const int64_t reach = launch.suffixes && place.rows ? wf_reach_of_tile(launch, place.tile, place.column) : 0;
    const int first_stored = place.tile ? launch.halo : 0;
    wf_staged_rows<wf_item_source> items = wf_room_for_rows<wf_item_source>(s, place);
    wf_item folds[WF_RUN] = {};
    wf_fold_windows(items, lines, reach, first_stored, folds);
    wf_store_results(items, lines, first_stored, folds);
}
#endif
