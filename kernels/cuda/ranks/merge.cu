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
        const int taken =
            wf_popcount(wf_ballot(probe < high && wf_precedes(a.entries[probe], b.entries[rank - 1 - probe])));
        high = low + taken * step < high ? low + taken * step : high;
        low = taken ? low + (taken - 1) * step + 1 : low;
    }
    return low;
}

/* The first `middle` of the `count` entries come from `a`, and the rest from `b`. */
WF_INLINE void wf_load_tile(wf_entry *list, const wf_entry *a, const wf_entry *b, int middle, int count) {
    wf_entry own[WF_THREAD_ENTRIES];
    WF_UNROLL
    for (int e = 0; e < WF_THREAD_ENTRIES; e++) {
        const int i = wf_thread() + e * WF_MERGE_THREADS;
        own[e] = wf_entry_before(i < middle ? a : b - middle, i, count);
    }
    WF_UNROLL
    for (int e = 0; e < WF_THREAD_ENTRIES; e++)
        list[wf_thread() + e * WF_MERGE_THREADS] = own[e];
    wf_sync_block();
}

/* Leaves `count` entries of the merge in the list, from `rank` on. */
WF_INLINE void wf_merge_tile(wf_entry *list, const wf_source &a, const wf_source &b, int64_t rank, int count) {
    int64_t *splits = (int64_t *)wf_shared_memory();
    const int warp = wf_warp();
    if (warp < 2) {
        const int64_t split = wf_split_at(a, b, rank + warp * count);
        if (!wf_lane())
            splits[warp] = split;
    }
    wf_sync_block();
    const int middle = (int)(splits[1] - splits[0]), first = wf_thread() * WF_THREAD_ENTRIES;
    wf_load_tile(list, a.entries + splits[0], b.entries + (rank - splits[0]), middle, count);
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
        const wf_entry *from = wf_room_of(launch, piece.slots, pass ? (pass - 1) & 1 : 0).entries;
        wf_entry *to = (wf_entry *)wf_room_of(launch, piece.slots, pass & 1).entries;
        const auto run_at = [&](int64_t first) {
            const int64_t most = run < launch.k ? run : launch.k, there = entries > first ? entries - first : 0;
            return wf_source{from + first, 0, there < most ? there : most};
        };
        WF_NO_UNROLL
        for (int64_t tile = piece.index; tile * WF_TILE < entries; tile += piece.count) {
            const int64_t first = tile * WF_TILE, begin = (tile >> pass << pass) * WF_TILE, rank = first - begin;
            const int count = wf_within(entries - first, pass ? wf_within(launch.k - rank, WF_TILE) : WF_TILE);
            if (!count)
                continue;
            wf_sync_block();
            if (pass) {
                wf_merge_tile(list, run_at(begin), run_at(begin + run), rank, count);
            } else {
                wf_load_tile(list, from + first, from + first, 0, count);
                wf_sort_list(list, count, WF_MERGE_THREADS);
            }
            WF_NO_UNROLL
            for (int i = wf_thread(); i < count; i += WF_MERGE_THREADS) {
                if (2 * run < entries)
                    to[first + i] = list[i];
                else
                    wf_store_ranked(&state, launch, piece.goal, rank + i, list[i]);
            }
        }
    });
}
#endif
