/* The kernels of a level that many blocks share. Between them, wf_find_bounds finds the bounds in the sample. */
#include "kernels/cuda/ranks/levels.cuh"
#include "kernels/cuda/ranks/sweep.cuh"

#if WF_IN_PART(1)
/* The groups are a power of two. Each member of theirs has an order of its own, so that no pattern in the data brings
 * the first entries together in a few groups. */
WF_INLINE uint32_t wf_member_of_group(uint32_t group, uint32_t groups, uint32_t member) {
    const uint32_t odd = wf_scrambled(member) | 1, mask = groups - 1;
    group = (group * odd + (odd >> 16)) & mask;
    group = (group ^ group >> 5) * odd & mask;
    return member * groups + (group ^ group >> 4);
}

WF_KERNEL(wf_draw_samples, WF_THREADS, 0, wf_selection_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    wf_visit_pieces(&state, launch, [&](const wf_piece &piece, const wf_remainder &left) {
        if (!piece.index && !wf_thread())
            *wf_record(launch, piece.slots, launch.level) = {wf_no_bounds()};
        if (!wf_needs_level(launch, left))
            return;
        const wf_sample sample = wf_sample_of(launch, piece.slots, left.source.length);
        const uint32_t drawn = (uint32_t)sample.drawn, groups = (uint32_t)sample.entries.length;
        const bool has_groups = !WF_FINDS_QUANTILES && groups < drawn;
        const uint32_t members = has_groups ? ((drawn - 1) >> wf_trailing_zeros32(groups)) + 1 : 1;
        /* Not by wf_within: the ptxas of CUDA 13.0 gets `team == 32` wrong if it can take that from the clamp. */
        const int team_shift = 32 - wf_leading_zeros32(members < 32 ? members - 1 : 31), team = 1 << team_shift;
        WF_NO_UNROLL
        for (int64_t first = piece.index * WF_THREADS; first < (int64_t)groups * team;
             first += piece.count * WF_THREADS) {
            const uint32_t group = ((uint32_t)first + wf_thread()) >> team_shift;
            wf_entry best = wf_no_entry();
            WF_UNROLL_BY(2)
            for (uint32_t member = wf_thread() & (team - 1); member < members; member += team) {
                const uint32_t i = has_groups ? wf_member_of_group(group, groups, member) : group;
                const wf_entry entry = wf_entry_at(&state, left.source,
                                                   (wf_position)wf_sampled_position(i < drawn ? i : 0, sample.stride));
                best = wf_either(i < drawn && wf_precedes(entry, best), entry, best);
            }
            best = wf_first_in_team(best, team);
            if (group < groups && !(wf_thread() & (team - 1)))
                wf_put_entry(sample.entries.stored, group, best);
        }
    });
}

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
        if (!wf_needs_level(launch, left))
            return;
        wf_filtered *record = wf_record(launch, piece.slots, launch.level);
        wf_stored_image *stage = (wf_stored_image *)(wf_shared_memory() + warp * WF_STAGED_BYTES_EACH);
        wf_sweeper sweeper = {&state,
                              record->bounds,
                              {piece.index * WF_WARPS + warp, piece.count * WF_WARPS},
                              {wf_room_of(launch, piece.slots, launch.level), &record->kept, stage}};
        sweeper.sweep(left.source);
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
