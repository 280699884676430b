/* The kernels of a level that many blocks share. Between them, wf_select_in_blocks finds the bounds in the sample. */
#include "kernels/cuda/ranks/levels.cuh"
#include "kernels/cuda/ranks/sweep.cuh"

#if WF_IN_PART(1)
WF_KERNEL(wf_draw_samples, WF_THREADS, 0, wf_selection_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    wf_visit_pieces(&state, launch, [&](const wf_piece &piece, const wf_remainder &left) {
        if (!piece.index && !wf_thread())
            *wf_record(launch, piece.slots, launch.level) = {wf_no_bounds()};
        const wf_sample sample = wf_sample_of(launch, piece.slots, left.source.length);
        WF_NO_UNROLL
        for (int64_t i = piece.index * WF_THREADS + wf_thread(); i < sample.entries.length;
             i += piece.count * WF_THREADS)
            ((wf_entry *)sample.entries.entries)[i] =
                wf_entry_at(&state, left.source, wf_sampled_position(i, sample.stride, 0));
    });
}

/* A warp collects entries in shared memory, so that it seldom needs the counter that all share. */
struct wf_room_keeper {
    wf_entry *entries, *stage;
    uint64_t *kept;
    int64_t capacity;
    int staged;

    wf_room reserve_in_room(int count) const {
        const int64_t first = wf_shuffle_length(wf_lane() ? 0 : (int64_t)wf_atomic_add_u64(kept, count), 0);
        const int length = wf_within(capacity - first, count);
        return {entries + (length ? first : 0), length};
    }
    void flush() {
        wf_sync_warp();
        const wf_room room = reserve_in_room(staged);
        WF_NO_UNROLL
        for (int i = wf_lane(); i < room.length; i += 32)
            room.entries[i] = stage[i];
        staged = 0;
        wf_sync_warp();
    }
    wf_room reserve(int count) {
        if (count > WF_STAGED_ENTRIES)
            return reserve_in_room(count);
        if (staged + count > WF_STAGED_ENTRIES)
            flush();
        staged += count;
        return {stage + staged - count, count};
    }
};

WF_INLINE void wf_add_tallies(uint64_t *total, uint32_t own) {
    const uint32_t sum = wf_warp_sum(own);
    if (sum && !wf_lane())
        wf_atomic_add_u64(total, sum);
}

WF_KERNEL(wf_filter, WF_THREADS, WF_RESIDENT, wf_selection_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const int warp = wf_warp();
    wf_visit_pieces(&state, launch, [&](const wf_piece &piece, const wf_remainder &left) {
        wf_filtered *record = wf_record(launch, piece.slots, launch.level);
        const wf_source room = wf_room_of(launch, piece.slots, launch.level);
        wf_entry *stage = (wf_entry *)wf_shared_memory() + warp * WF_STAGED_ENTRIES;
        wf_sweeper<WF_FINDS_QUANTILES, wf_room_keeper> sweeper = {
            &state,
            record->bounds,
            {piece.index * WF_WARPS + warp, piece.count * WF_WARPS},
            {(wf_entry *)room.entries, stage, &record->kept, room.length, 0}};
        sweeper.sweep(left.source, 1, 0);
        if (sweeper.keeper.staged)
            sweeper.keeper.flush();
        if (WF_FINDS_QUANTILES)
            wf_add_tallies(&record->before, sweeper.before);
        if (WF_SKIPS)
            wf_add_tallies(&record->skipped, sweeper.skipped);
        if (WF_SEEKS_NANS && wf_ballot(sweeper.has_nan) && !wf_lane())
            wf_atomic_max_u32(&record->has_nan, 1);
    });
}
#endif
