/* Sorts what the filter kept for a top-k with a large k. Pass 0 sorts tiles, and each later one merges two runs into
 * the other room, as far as their first k entries. A goal's last pass stores its results. */
#include "kernels/cuda/ranks/levels.cuh"
#include "kernels/cuda/ranks/list_sort.cuh"

#if WF_IN_PART(3) && !WF_FINDS_QUANTILES
enum { WF_TILE = WF_MERGE_THREADS * WF_THREAD_ENTRIES };

/* For a warp: how many of the first `rank` entries of the merge come from `a`. */
WF_INLINE int64_t wf_split_at(const wf_source &a, const wf_source &b, int64_t rank) {
    int64_t low = rank > b.length ? rank - b.length : 0, high = rank < a.length ? rank : a.length;
    WF_NO_UNROLL
    while (low < high) {
        const int64_t step = (high - low + 31) >> 5, probe = low + wf_lane() * step;
        const int taken = wf_popcount(wf_ballot(
            probe < high && wf_precedes(wf_get_entry(a.stored, probe), wf_get_entry(b.stored, rank - 1 - probe))));
        high = low + taken * step < high ? low + taken * step : high;
        low = taken ? low + (taken - 1) * step + 1 : low;
    }
    return low;
}

/* The first `middle` of the `count` entries come from `a`, and the rest from `b`. */
WF_INLINE void wf_load_tile(wf_entry *list, const wf_stored &a, const wf_stored &b, int middle, int count) {
    wf_entry own[WF_THREAD_ENTRIES];
    WF_UNROLL
    for (int e = 0; e < WF_THREAD_ENTRIES; e++) {
        const int i = wf_thread() + e * WF_MERGE_THREADS;
        const int at = i < count ? i : count - 1;
        own[e] = wf_get_entry(at < middle ? a : b, at < middle ? at : at - middle);
    }
    WF_UNROLL
    for (int e = 0; e < WF_THREAD_ENTRIES; e++)
        list[wf_thread() + e * WF_MERGE_THREADS] = own[e];
    wf_sync_block();
}

/* For the `count` entries from `rank` on in a merge: where they start in `a`, and how many come from there. */
WF_INLINE int64_t wf_split_tile(const wf_source &a, const wf_source &b, int64_t rank, int count, int *from_a) {
    int64_t *splits = (int64_t *)wf_shared_memory();
    const int warp = wf_warp();
    if (warp < 2) {
        const int64_t split = wf_split_at(a, b, rank + warp * count);
        if (!wf_lane())
            splits[warp] = split;
    }
    wf_sync_block();
    *from_a = (int)(splits[1] - splits[0]);
    return splits[0];
}

WF_INLINE void wf_merge_list(wf_entry *list, int middle, int count) {
    const int first = wf_thread() * WF_THREAD_ENTRIES;
    wf_entry own[WF_THREAD_ENTRIES];
    wf_merge_share(list, 0, middle, count, first < count ? first : count, own);
    wf_sync_block();
    wf_put_share(list, own);
    wf_sync_block();
}

WF_KERNEL(wf_merge_kept, WF_MERGE_THREADS, 0, wf_selection_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    wf_entry *list = (wf_entry *)(wf_shared_memory() + WF_LIST_OFFSET(WF_ENTRY_BYTES));
    const int pass = launch.pass;
    const int64_t run = ((int64_t)WF_TILE << pass) / 2;
    wf_visit_pieces(&state, launch, [&](const wf_piece &piece, const wf_remainder &left) {
        const int64_t entries = left.source.length;
        if (!wf_is_merged(launch, left) || run >= entries)
            return;
        const wf_stored from = wf_room_of(launch, piece.slots, pass ? (pass - 1) & 1 : 0).stored;
        const wf_stored to = wf_room_of(launch, piece.slots, pass & 1).stored;
        const auto run_at = [&](int64_t first) {
            const int64_t most = run < launch.k ? run : launch.k, there = entries > first ? entries - first : 0;
            return wf_source{wf_stored_from(from, first), there < most ? there : most};
        };
        WF_NO_UNROLL
        for (int64_t tile = piece.index; tile * WF_TILE < entries; tile += piece.count) {
            const int64_t first = tile * WF_TILE, begin = (tile >> pass << pass) * WF_TILE, rank = first - begin;
            const int count = wf_within(entries - first, pass ? wf_within(launch.k - rank, WF_TILE) : WF_TILE);
            if (!count)
                continue;
            wf_sync_block();
            const wf_source a = run_at(begin), b = run_at(begin + (pass ? run : 0));
            int middle = 0;
            const int64_t split = pass ? wf_split_tile(a, b, rank, count, &middle) : 0;
            wf_load_tile(list, wf_stored_from(a.stored, split), wf_stored_from(b.stored, rank - split), middle, count);
            if (pass)
                wf_merge_list(list, middle, count);
            else
                wf_sort_list(list, count, WF_MERGE_THREADS);
            if (2 * run >= entries) {
                wf_store_list(&state, launch, piece.goal, rank, list, count, count, WF_MERGE_THREADS);
                continue;
            }
            WF_NO_UNROLL
            for (int i = wf_thread(); i < count; i += WF_MERGE_THREADS)
                wf_put_entry(to, first + i, list[i]);
        }
    });
}
#endif
