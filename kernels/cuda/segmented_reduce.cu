/* Reduces segments, by size. A warp takes up to 32. It folds the short ones in teams of 1, 4 or 16 lanes, and those of
 * one piece as a whole. It lists the pieces of the rest, which a second kernel folds, and a third their totals.
 *
 * Overlapping segments can overflow the lists. The warp then folds the pieces itself, in the same grouping. */
enum { WF_TEAM_GROWTH = 4, WF_LARGEST_TEAM = 16 };

/* How a segment that has items is cut. Each lane folds `share` adjacent totals of pieces. */
struct wf_cut {
    int shift, pieces, share;
};

WF_INLINE wf_cut wf_cut_of(int64_t length) {
    const int wanted = 64 - WF_MOST_PIECES_SHIFT - wf_leading_zeros64(length - 1);
    const int shift = wanted > WF_PIECE_SHIFT ? wanted : WF_PIECE_SHIFT, pieces = (int)((length - 1) >> shift) + 1;
    return {shift, pieces, (pieces + 31) / 32};
}

WF_INLINE wf_segment wf_piece_of(const wf_segment &segment, const wf_cut &cut, int k) {
    const int64_t size = (int64_t)1 << cut.shift, left = segment.length - k * size;
    return {segment.begin + k * size, left < size ? left : size};
}

WF_INLINE wf_item wf_fold_shares(const wf_state *s, const wf_item &own, const wf_cut &cut) {
    return cut.pieces == 1 ? own : wf_fold_team(s, own, wf_popcount(wf_ballot(wf_lane() * cut.share < cut.pieces)), 32);
}

WF_INLINE int64_t wf_grid_warp(void) {
    return (int64_t)wf_block() * WF_WARPS + wf_warp();
}

#if WF_IN_PART(0)
WF_INLINE wf_segment wf_shuffle_segment(const wf_segment &segment, int lane) {
    return {wf_shuffle_length(segment.begin, lane), wf_shuffle_length(segment.length, lane)};
}

/* For a warp. Each team takes the segments of its own lanes, one by one. False for a segment that is left to do. */
WF_INLINE bool wf_fold_short(const wf_state *s, const wf_segment &own, int64_t count, wf_item *total) {
    const int lane = wf_lane(), length = wf_within(own.length, 1 << 20), reach = length + wf_skipped_before(own);
    bool done = !length;
    WF_NO_UNROLL
    for (int team = 1; team <= WF_LARGEST_TEAM && wf_ballot(!done); team *= WF_TEAM_GROWTH) {
        const int leader = lane & -team;
        WF_NO_UNROLL
        for (uint32_t pending; (pending = wf_ballot(!done && reach <= team * WF_LANE_ITEMS));) {
            const int owner = wf_trailing_zeros32(pending & ((1U << team) - 1) << leader);
            const int owners_length = (int)wf_shuffle_word(length, owner);
            const wf_segment span = {wf_shuffle_length(own.begin, owner), owner < 32 ? owners_length : 0};
            const wf_item folded = wf_shuffle(wf_fold_span<true>(s, span, count, team), leader);
            if (lane == owner) {
                *total = folded;
                done = true;
            }
        }
    }
    return done;
}

/* For a warp. True if the other kernels will store this lane's result. */
WF_INLINE bool wf_list_pieces(const wf_segmented_reduce_launch &launch, int64_t r, const wf_segment &own) {
    wf_list_lengths *lengths = (wf_list_lengths *)launch.scratch.zeroed;
    const bool is_long = own.length > 1 << WF_PIECE_SHIFT;
    int first = 0;
    bool fits = false;
    if (is_long) {
        const int pieces = wf_cut_of(own.length).pieces;
        first = wf_within((int64_t)wf_atomic_add_u64(&lengths->pieces, pieces), launch.room);
        fits = first + pieces <= launch.room;
        if (fits)
            launch.listed[wf_atomic_add_u64(&lengths->segments, 1)] = {r, first};
    }
    WF_NO_UNROLL
    for (uint32_t pending = wf_ballot(is_long); pending; pending &= pending - 1) {
        const int owner = wf_trailing_zeros32(pending), at = (int)wf_shuffle_word(first, owner);
        const wf_segment segment = wf_shuffle_segment(own, owner);
        const wf_cut cut = wf_cut_of(segment.length);
        WF_NO_UNROLL
        for (int k = wf_lane(); k < cut.pieces && at + k < launch.room; k += 32) {
            const wf_segment piece = wf_piece_of(segment, cut, k);
            launch.pieces[at + k] = {piece.begin, piece.length};
        }
    }
    return fits;
}

/* For a warp. */
WF_INLINE void wf_fold_long(const wf_state *s, const wf_segment &own, bool wanted, int64_t count, wf_item *total) {
    WF_NO_UNROLL
    for (uint32_t pending = wf_ballot(wanted); pending; pending &= pending - 1) {
        const int owner = wf_trailing_zeros32(pending);
        const wf_segment segment = wf_shuffle_segment(own, owner);
        const wf_cut cut = wf_cut_of(segment.length);
        wf_item share = {};
        WF_NO_UNROLL
        for (int k = 0; k < cut.pieces; k++) {
            const wf_item x = wf_shuffle(wf_fold_span<false>(s, wf_piece_of(segment, cut, k), count, 32), 0);
            const int rank = k - wf_lane() * cut.share;
            if (rank >= 0 && rank < cut.share)
                share = rank ? wf_combine(s, share, x) : x;
        }
        share = wf_shuffle(wf_fold_shares(s, share, cut), 0);
        if (wf_lane() == owner)
            *total = share;
    }
}

WF_KERNEL(wf_reduce_segments, WF_THREADS, WF_RESIDENT, wf_segmented_reduce_launch) {
    const wf_state *s = &state;
    wf_admit_next_launch();
    wf_zero_stale(launch.scratch);
    const int64_t count = wf_resolve_count(launch.count), segments = wf_resolve_count(launch.segments);
    const int64_t step = (int64_t)wf_blocks() * WF_THREADS >> launch.spread_shift;
    const bool takes_any = (wf_lane() & ((1 << launch.spread_shift) - 1)) == 0;
    int64_t r = takes_any ? ((int64_t)wf_block() * WF_THREADS + wf_thread()) >> launch.spread_shift : segments;
    wf_begin begin = r < segments ? wf_load_begin(s, r) : 0;
    wf_end end = r < segments ? wf_load_end(s, r) : 0;
    WF_NO_UNROLL
    for (; wf_ballot(r < segments); r += step) {
        const wf_segment own = wf_segment_between(begin, end, count);
        /* The next offsets are on their way while these items are. */
        begin = r + step < segments ? wf_load_begin(s, r + step) : 0;
        end = r + step < segments ? wf_load_end(s, r + step) : 0;
        wf_item total = {};
        const bool done = wf_fold_short(s, own, count, &total);
        bool listed = false;
        if (wf_ballot(!done)) {
            listed = wf_list_pieces(launch, r, own);
            wf_fold_long(s, own, !done && !listed, count, &total);
        }
        if (r < segments && !listed)
            wf_store_reduced(s, r, own.begin, 1, own.length, total);
    }
}
#endif

#if WF_IN_PART(1)
WF_KERNEL(wf_reduce_pieces, WF_THREADS, WF_RESIDENT, wf_segmented_reduce_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    const int64_t count = wf_resolve_count(launch.count);
    const int pieces = wf_within((int64_t)((const wf_list_lengths *)launch.scratch.zeroed)->pieces, launch.room);
    WF_NO_UNROLL
    for (int k = (int)wf_grid_warp(); k < pieces; k += wf_blocks() * WF_WARPS) {
        const wf_listed_piece piece = launch.pieces[k];
        const wf_item total = wf_fold_span<false>(&state, {piece.begin, piece.length}, count, 32);
        if (wf_lane() == 0)
            ((wf_item *)launch.totals)[k] = total;
    }
}

WF_KERNEL(wf_reduce_listed, WF_THREADS, 0, wf_segmented_reduce_launch) {
    const wf_state *s = &state;
    wf_await_earlier_launch();
    const int listed = (int)((const wf_list_lengths *)launch.scratch.zeroed)->segments;
    WF_NO_UNROLL
    for (int k = (int)wf_grid_warp(); k < listed; k += wf_blocks() * WF_WARPS) {
        const wf_listed_segment entry = launch.listed[k];
        const wf_segment segment = wf_segment_at(s, entry.segment, wf_resolve_count(launch.count));
        const wf_cut cut = wf_cut_of(segment.length);
        const wf_item *totals = (const wf_item *)launch.totals + entry.first_piece + wf_lane() * cut.share;
        const int own = wf_within(cut.pieces - wf_lane() * cut.share, cut.share);
        wf_item total = {};
        if (own)
            total = totals[0];
        WF_UNROLL_BY(WF_ITEM_BYTES <= 16 ? 8 : 1)
        for (int j = 1; j < own; j++)
            total = wf_combine(s, total, totals[j]);
        total = wf_fold_shares(s, total, cut);
        if (wf_lane() == 0)
            wf_store_reduced(s, entry.segment, segment.begin, 1, true, total);
    }
}
#endif
