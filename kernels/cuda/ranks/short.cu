/* Segments that a team of up to 32 lanes holds. Each lane sorts its entries, and the team then takes the first of the
 * lanes' first entries, rank by rank. Ragged segments that are longer are listed for the other kernels. */
#include "kernels/cuda/ranks/levels.cuh"
#include "kernels/cuda/ranks/list_sort.cuh"

#if WF_IN_PART(0)
/* For a warp. A segment that finds no room for its pieces, as overlapping ones may not, is left to one block. */
WF_INLINE void wf_list_goal(const wf_selection_launch &launch, bool is_listed, int64_t number, int64_t length) {
    wf_listing *listing = (wf_listing *)launch.scratch.zeroed;
    const int64_t pieces =
        is_listed && launch.slots && length > launch.most_items[WF_LISTS - 1] ? wf_ragged_pieces(length) : 0;
    const int64_t first = pieces ? (int64_t)wf_atomic_add_u64(&listing->pieces, pieces) : 0;
    const bool is_filtered = pieces && first + pieces <= launch.slots;
    if (is_listed) {
        const int list = (length > launch.most_items[0]) + (length > launch.most_items[1]);
        const int64_t at = (int64_t)wf_atomic_add_u64(&listing->lengths[list], 1);
        if (at < launch.list_room) /* which only offsets that fall can pass */
            launch.listed[list * launch.list_room + at] = is_filtered ? ~first : number;
    }
    WF_NO_UNROLL
    for (uint32_t pending = wf_ballot(pieces); pending; pending &= pending - 1) {
        const int owner = wf_trailing_zeros32(pending);
        const wf_listed_piece piece = {wf_shuffle_length(is_filtered ? number : -1, owner),
                                       wf_shuffle_length(first, owner)};
        const int64_t end = piece.first + wf_shuffle_length(pieces, owner);
        WF_NO_UNROLL
        for (int64_t i = piece.first + wf_lane(); i < end && i < launch.slots; i += 32)
            launch.listed_pieces[i] = piece;
    }
}

WF_INLINE uint32_t wf_sum_in_team(uint32_t x, int team) {
    WF_NO_UNROLL
    for (int distance = 1; distance < team; distance *= 2)
        x += wf_shuffle_word(x, wf_lane() ^ distance);
    return x;
}

/* For a warp. A team without a goal has the length -1. */
WF_INLINE void wf_select_in_team(const wf_state *s, const wf_selection_launch &launch, const wf_goal &goal, int team) {
    const int member = wf_lane() & (team - 1), length = (int)goal.length;
    wf_entry own[WF_LANE_ENTRIES];
    WF_UNROLL
    for (int j = 0; j < WF_LANE_ENTRIES; j++)
        own[j] = wf_no_entry();
    if (member < length) {
        WF_UNROLL
        for (int j = 0; j < WF_LANE_ENTRIES; j++) {
            const int position = member + j * team;
            own[j] = wf_either(position < length,
                               wf_entry_of_item(s, wf_items_of(launch, goal), position < length ? position : member),
                               own[j]);
        }
    }
    uint32_t counts = 0; /* of the entries, and above those of the NaNs */
    WF_UNROLL
    for (int j = 0; j < WF_LANE_ENTRIES; j++)
        counts += wf_exists(own[j]) ? 1 + (wf_spoils_result(own[j].image) << 16) : 0;
    counts = WF_SKIPS || WF_SEEKS_NANS ? wf_sum_in_team(counts, team) : length > 0 ? length : 0;
    const wf_ranks wanted = wf_wanted_ranks(launch, goal, counts & 0xffff);
    const int ranks = (int)wf_warp_max((uint32_t)(wanted.last + 1));

    wf_sort_registers(own);
    wf_entry *later = (wf_entry *)wf_shared_memory() + wf_thread(), head = own[0];
    WF_UNROLL
    for (int j = 1; j <= WF_LANE_ENTRIES; j++)
        later[(j - 1) * WF_THREADS] = j < WF_LANE_ENTRIES ? own[j % WF_LANE_ENTRIES] : wf_no_entry();
    const auto take_first = [&] {
        const wf_entry first = wf_first_in_team(head, team);
        if (head.position == first.position && wf_exists(first)) {
            head = *later;
            later += WF_THREADS;
        }
        return first;
    };
#if WF_FINDS_QUANTILES
    wf_entry lower = wf_no_entry(), upper = lower;
    WF_NO_UNROLL
    for (int rank = 0; rank < ranks; rank++) {
        const wf_entry first = take_first();
        lower = wf_either(rank == (int)wanted.first, first, lower);
        upper = wf_either(rank == (int)wanted.last, first, upper);
    }
    if (!member && length >= 0)
        wf_store_goal(s, launch, goal, counts & 0xffff, lower, wf_either(counts >> 16, wf_no_entry(), upper));
#else
    /* The members hold consecutive results, and store them together. */
    WF_NO_UNROLL
    for (int64_t done = 0; done < launch.k; done += team) {
        wf_entry held = wf_no_entry();
        const int taken = wf_within(ranks - done, team);
        WF_NO_UNROLL
        for (int rank = 0; rank < taken; rank++)
            held = wf_either(rank == member, take_first(), held);
        if (done + member < launch.k && length >= 0)
            wf_store_value(s, goal.segment * launch.k + done + member, wf_result_for(s, goal, held));
    }
#endif
}

WF_KERNEL(wf_select_short, WF_THREADS, 0, wf_selection_launch) {
    enum { MOST_ITEMS = 32 * WF_LANE_ENTRIES };
    wf_admit_next_launch();
    wf_zero_stale(launch.scratch);
    const int64_t first = ((int64_t)wf_block() * WF_WARPS + wf_warp()) * launch.batch;
    const int goals = wf_within(wf_goal_count(launch) - first, launch.batch);
    const wf_goal own = wf_lane() < goals ? wf_goal_at(&state, launch, first + wf_lane()) : wf_goal{0, 0, -1, 0};
    if (WF_RAGGED)
        wf_list_goal(launch, own.length > MOST_ITEMS, first + wf_lane(), own.length);
    const int length = own.length > MOST_ITEMS ? -1 : (int)own.length;
    if (!wf_ballot(length >= 0))
        return;
    /* Padding is shared out as items are. */
    const int padded = wf_within(launch.k, MOST_ITEMS), longest = (int)wf_warp_max(length > padded ? length : padded);
    const int team_shift = longest > WF_LANE_ENTRIES ? 32 - wf_leading_zeros32((longest - 1) / WF_LANE_ENTRIES) : 0;
    WF_NO_UNROLL
    for (int done = 0; done < goals; done += 32 >> team_shift) {
        const int owner = done + (wf_lane() >> team_shift);
        const wf_goal goal = {wf_shuffle_length(own.segment, owner), wf_shuffle_length(own.begin, owner),
                              (int)wf_shuffle_word(length, owner),
                              WF_FINDS_QUANTILES ? (int)wf_shuffle_word(own.quantile, owner) : 0};
        wf_select_in_team(&state, launch, goal, 1 << team_shift);
    }
}
#endif
