/* Reduces ragged segments, by size, in the two kernels of pieces.cuh. A warp folds its short segments in teams of 1, 4
 * or 16 lanes, and those of one piece as a whole. Pieces that could not be listed it folds itself, in the same
 * grouping. */
#include "kernels/common/segments.h"
#include "kernels/common/subtotals.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/block/warp.cuh"
#include "kernels/cuda/segments/pieces.cuh"
#include "kernels/cuda/segments/pieces_launch.h"
#include "kernels/cuda/segments/span.cuh"

enum { WF_TEAM_GROWTH = 4, WF_LARGEST_TEAM = 16 };

#if WF_IN_PART(0)
/* As in wf_fold_totals, each lane folds this many adjacent totals of a segment's pieces. */
WF_INLINE int wf_share_of(const wf_cut &cut) {
    return (cut.pieces + 31) / 32;
}

WF_INLINE wf_item wf_fold_shares(const wf_state *s, const wf_item &own, const wf_cut &cut) {
    return cut.pieces == 1
               ? own
               : wf_fold_team(s, own, wf_popcount(wf_ballot(wf_lane() * wf_share_of(cut) < cut.pieces)), 32);
}

/* For a warp. Each team takes the segments of its own lanes, one by one. False for a segment that is left to do. */
WF_INLINE bool wf_fold_short(const wf_state *s, const wf_segment &own, int64_t count, wf_item *total) {
    const int lane = wf_lane(), length = (uint64_t)own.length < 1 << 20 ? (int)own.length : 1 << 20;
    const int reach = length + wf_skipped_before(own.begin);
    if (WF_GRAIN > 1 && !wf_ballot(reach > WF_PACK)) { /* the same grouping, in a third of the instructions */
        *total = wf_fold_short_span<1>(s, own.begin, length, count, 1);
        return true;
    }
    bool done = reach <= WF_LANE_ITEMS;
    if (wf_ballot(done && length))
        *total = wf_fold_short_span<WF_GRAIN>(s, own.begin, done ? length : 0, count, 1);
    WF_UNROLL_BY(WF_EXACT ? 2 : 1)
    for (int team = WF_TEAM_GROWTH; team <= WF_LARGEST_TEAM; team *= WF_TEAM_GROWTH) {
        const int leader = lane & -team;
        WF_NO_UNROLL
        for (uint32_t pending; (pending = wf_ballot(!done && reach <= team * WF_LANE_ITEMS));) {
            const int owner = wf_trailing_zeros32(pending & ((1U << team) - 1) << leader);
            const int owners_length = (int)wf_shuffle_word(length, owner);
            const int64_t begin = wf_shuffle_length(own.begin, owner);
            const wf_item folded =
                wf_shuffle(wf_fold_short_span<WF_GRAIN>(s, begin, owner < 32 ? owners_length : 0, count, team), leader);
            if (lane == owner) {
                *total = folded;
                done = true;
            }
        }
    }
    return done;
}

/* For a warp. */
WF_INLINE void wf_fold_long(const wf_state *s, const wf_segment &own, bool wanted, int64_t count, wf_item *total) {
    WF_NO_UNROLL
    for (uint32_t pending = wf_ballot(wanted); pending; pending &= pending - 1) {
        const int owner = wf_trailing_zeros32(pending);
        const wf_segment segment = wf_shuffle_segment(own, owner);
        const wf_cut cut = wf_cut_of(segment.length);
        wf_subtotal subtotal = {};
        WF_NO_UNROLL
        for (int k = 0; k < cut.pieces; k++) {
            const wf_item x = wf_shuffle(wf_fold_span(s, wf_piece_of(segment, cut, k), count), 0);
            const int rank = k - wf_lane() * wf_share_of(cut);
            if (rank >= 0 && rank < wf_share_of(cut))
                wf_enter_subtotal(s, &subtotal, rank, x);
        }
        const wf_item share = wf_shuffle(wf_fold_shares(s, wf_subtotal_value(s, &subtotal), cut), 0);
        if (wf_lane() == owner)
            *total = share;
    }
}

WF_KERNEL(wf_reduce_segments, WF_THREADS, WF_SHORT_RESIDENT, wf_pieces_launch) {
    const wf_state *s = &state;
    wf_visit_segments(s, launch, [&](int64_t r, bool exists, const wf_segment &own, int64_t count) {
        wf_item total = {};
        const bool done = wf_fold_short(s, own, count, &total);
        bool listed = false;
        if (wf_ballot(!done)) {
            listed = wf_list_pieces(launch, r, own);
            wf_fold_long(s, own, !done && !listed, count, &total);
        }
        if (exists && !listed)
            wf_store_reduced(s, r, own.begin, 1, own.length, total);
    });
}
#endif

#if WF_IN_PART(1)
WF_KERNEL(wf_reduce_pieces, WF_THREADS, WF_RESIDENT, wf_pieces_launch) {
    const wf_state *s = &state;
    wf_item *totals = (wf_item *)launch.outcomes;
    const auto fold = [&](int place, const wf_segment &piece, int64_t count) {
        const wf_item total = wf_fold_span(s, piece, count);
        if (wf_lane() == 0)
            totals[place] = total;
    };
    wf_visit_pieces(launch, fold, [&](int first, int64_t r, const wf_segment &segment) {
        const wf_item total = wf_fold_totals(s, totals + first, wf_cut_of(segment.length).pieces);
        if (wf_lane() == 0)
            wf_store_reduced(s, r, segment.begin, 1, true, total);
    });
}
#endif
