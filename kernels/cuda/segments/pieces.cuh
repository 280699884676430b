/* Shares out segments of any lengths among warps, in two kernels. In the first a warp takes up to 32 segments, deals
 * with the shorter ones, and lists the pieces of the rest. In the second a warp makes an outcome of each piece, and the
 * one that finishes a segment's last joins them all. The order of the list varies, but cannot show in the results.
 * Overlapping segments, or an endless input, can overflow it, and a warp must then deal with a long segment itself. So
 * it does where the launch gives the list no room, because the rows alone fill the card. */
#pragma once
#include "kernels/common/segments.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/last_block.cuh"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/segments/pieces_launch.h"

/* How a segment that has items is cut. */
struct wf_cut {
    int shift, pieces;
};

/* One warp joins the pieces, and may be the last of several segments. So pieces grow to four times their least size
 * before there are more than a quarter of the most. */
WF_INLINE wf_cut wf_cut_of(int64_t length) {
    const int least = 64 - WF_MOST_PIECES_SHIFT - wf_leading_zeros64(length - 1);
    const int shift = least > WF_PIECE_SHIFT + 2 ? least : WF_PIECE_SHIFT + wf_within(least + 2 - WF_PIECE_SHIFT, 2);
    return {shift, (int)((length - 1) >> shift) + 1};
}

WF_INLINE wf_segment wf_piece_of(const wf_segment &segment, const wf_cut &cut, int k) {
    const int64_t size = (int64_t)1 << cut.shift, left = segment.length - k * size;
    return {segment.begin + k * size, left < size ? left : size};
}

WF_INLINE wf_segment wf_shuffle_segment(const wf_segment &segment, int lane) {
    return {wf_shuffle_length(segment.begin, lane), wf_shuffle_length(segment.length, lane)};
}

/* For a warp. True if the second kernel will deal with this lane's segment, number r. */
WF_INLINE bool wf_list_pieces(const wf_pieces_launch &launch, int64_t r, const wf_segment &own) {
    const bool is_long = launch.room && own.length > launch.most_unlisted;
    int first = 0;
    bool fits = false;
    if (is_long) {
        const int pieces = wf_cut_of(own.length).pieces;
        first = wf_within((int64_t)wf_atomic_add_u64((uint64_t *)launch.scratch.zeroed, pieces), launch.room);
        fits = first + pieces <= launch.room;
    }
    WF_NO_UNROLL
    for (uint32_t pending = wf_ballot(is_long); pending; pending &= pending - 1) {
        const int owner = wf_trailing_zeros32(pending);
        const wf_segment segment = wf_shuffle_segment(own, owner);
        const wf_listed_piece piece = {wf_shuffle_length(r, owner), segment.begin, segment.length,
                                       (int)wf_shuffle_word(first, owner), 0};
        const int end = wf_within(piece.first + wf_cut_of(segment.length).pieces, launch.room);
        WF_NO_UNROLL
        for (int k = piece.first + wf_lane(); k < end; k += 32)
            launch.pieces[k] = piece;
    }
    return fits;
}

/* The first kernel. A warp calls visit(r, exists, segment, count) together; a segment that does not exist is empty. */
template <class VISIT>
WF_INLINE void wf_visit_segments(const wf_state *s, const wf_pieces_launch &launch, VISIT visit) {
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
        const wf_segment own = wf_segment_between(s, r, begin, end, count);
        /* The next offsets are on their way while these items are. */
        begin = r + step < segments ? wf_load_begin(s, r + step) : 0;
        end = r + step < segments ? wf_load_end(s, r + step) : 0;
        visit(r, r < segments, own, count);
    }
}

WF_INLINE wf_segment wf_listed_segment(const wf_pieces_launch &launch, int k) {
    return {launch.pieces[k].begin, launch.pieces[k].length};
}

WF_INLINE bool wf_piece_is_last(const wf_pieces_launch &launch, int k) {
    return wf_arrives_last(&launch.pieces[launch.pieces[k].first].finished, wf_cut_of(launch.pieces[k].length).pieces);
}

/* The second. A warp calls visit(place, piece, count), and join(first place, r, segment) once every piece of segment r
 * has been visited. That never happens to a segment whose pieces did not all fit. */
template <class VISIT, class JOIN>
WF_INLINE void wf_visit_pieces(const wf_pieces_launch &launch, VISIT visit, JOIN join) {
    wf_await_earlier_launch();
    const int64_t count = wf_resolve_count(launch.count);
    const int pieces = wf_within((int64_t) * (const uint64_t *)launch.scratch.zeroed, launch.room);
    const int step = wf_blocks() * WF_WARPS;
    WF_NO_UNROLL
    for (int batch = wf_warp() * wf_blocks() + wf_block(); batch < pieces; batch += 32 * step) {
        WF_NO_UNROLL
        for (int k = batch; k < pieces && k < batch + 32 * step; k += step) {
            const wf_segment segment = wf_listed_segment(launch, k);
            visit(k, wf_piece_of(segment, wf_cut_of(segment.length), k - launch.pieces[k].first), count);
        }
        /* Each lane reports one of the pieces, so that they share the fences. */
        wf_sync_warp();
        const int own = batch + wf_lane() * step;
        uint32_t pending = wf_ballot(own < pieces && wf_piece_is_last(launch, own));
        wf_sync_warp();
        WF_NO_UNROLL
        for (; pending; pending &= pending - 1) {
            const int k = batch + wf_trailing_zeros32(pending) * step;
            join(launch.pieces[k].first, launch.pieces[k].segment, wf_listed_segment(launch, k));
        }
    }
}
