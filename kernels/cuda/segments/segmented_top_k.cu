/* Top-k of segments. A small k takes one read, in the three kernels of pieces.cuh: a lane searches a tiny segment k
 * times, a warp makes a shortlist of any other or of a piece, and a segment's shortlists then make one more. For a
 * large k the segments are sorted, and the last kernel here stores their first entries. */
#include "kernels/common/segments.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/segments/pieces.cuh"
#include "kernels/cuda/segments/pieces_launch.h"
#include "kernels/cuda/segments/segment_passes.cu"
#include "kernels/cuda/segments/segment_tiles.cu"
#include "kernels/cuda/segments/short_segments.cu"
#include "kernels/cuda/segments/shortlist.cuh"
#include "kernels/cuda/sort/block_merge.cuh"
#include "kernels/cuda/sort/entries.cuh"

#if WF_IN_PART(3)
enum { WF_TINY_ITEMS = 16 };

WF_INLINE void wf_store_padding(const wf_state *s, int64_t i) {
    wf_value value = {};
    WF_POSITION_IN(value) = -1;
    wf_store_value(s, i, value);
}

/* For a warp: stores the results that lie past the ends of its segments. */
WF_INLINE void wf_pad_segments(const wf_state *s, const wf_pieces_launch &launch, int64_t r, bool exists,
                               int64_t length) {
    const int k = launch.k, filled = exists ? wf_within(length, k) : k;
    if (!wf_ballot(filled < k))
        return;
    const int64_t first = wf_shuffle_length(r, 0) * k;
    const int results = (32 >> launch.spread_shift) * k;
    WF_NO_UNROLL
    for (int i = wf_lane(); i - wf_lane() < results; i += 32) {
        const int segment = i / k, its_filled = (int)wf_shuffle_word(filled, segment << launch.spread_shift);
        if (i < results && i - segment * k >= its_filled)
            wf_store_padding(s, first + i);
    }
}

WF_INLINE void wf_pick_tiny(const wf_state *s, int k, int64_t r, const wf_segment &own) {
    wf_entry previous = {};
    WF_NO_UNROLL
    for (int rank = 0; rank < k && rank < (int)own.length; rank++) {
        wf_entry best = {~(wf_image)0, (wf_index)(own.begin + own.length - 1)};
        WF_NO_UNROLL
        for (int j = 0; j < (int)own.length; j++) {
            const wf_entry entry = wf_get_entry({s}, {}, own.begin + j);
            if ((!rank || wf_precedes({}, previous, entry)) && wf_precedes({}, entry, best))
                best = entry;
        }
        wf_store_value(s, r * k + rank, wf_load_value_from(s, best.payload, own.begin));
        previous = best;
    }
}

WF_INLINE void wf_store_shortlist(const wf_state *s, wf_shortlist *list, int64_t r, int64_t begin) {
    wf_close_shortlist(list);
    WF_NO_UNROLL
    for (int rank = wf_lane(); rank < list->count; rank += 32)
        wf_store_value(s, r * list->k + rank, wf_load_value_from(s, list->entries[rank].payload, begin));
}

WF_KERNEL(wf_pick_segments, WF_THREADS, 0, wf_pieces_launch) {
    const wf_state *s = &state;
    wf_visit_segments(s, launch, [&](int64_t r, bool exists, const wf_segment &own, int64_t) {
        const bool is_tiny = own.length <= WF_TINY_ITEMS, listed = wf_list_pieces(launch, r, own);
        wf_pad_segments(s, launch, r, exists, own.length);
        if (is_tiny)
            wf_pick_tiny(s, launch.k, r, own);
        WF_NO_UNROLL
        for (uint32_t pending = wf_ballot(!is_tiny && !listed); pending; pending &= pending - 1) {
            const int owner = wf_trailing_zeros32(pending);
            const wf_segment segment = wf_shuffle_segment(own, owner);
            wf_shortlist list = wf_open_shortlist(launch);
            wf_offer_items(s, &list, segment);
            wf_store_shortlist(s, &list, wf_shuffle_length(r, owner), segment.begin);
        }
    });
}

/* A team of lanes goes down each piece's shortlist, for as long as any lane's entries pass. The pieces' first entries
 * go first, twice k of them if the pieces are few, and set a bar that few others reach. */
WF_INLINE void wf_offer_outcomes(wf_shortlist *list, const wf_entry *outcomes, const wf_segment &segment) {
    const wf_cut cut = wf_cut_of(segment.length);
    const int team_shift = cut.pieces > 16 ? 0 : wf_leading_zeros32(cut.pieces - 1) - 27, team = 1 << team_shift;
    const int leading = wf_within(((2 * list->k - 1) / (cut.pieces * team) + 1) * team, list->k);
    WF_NO_UNROLL
    for (int later = 0; later < 2; later++) {
        WF_NO_UNROLL
        for (int first = 0; first < cut.pieces; first += 32) {
            const int piece = first + (wf_lane() >> team_shift);
            const wf_entry *own = outcomes + (int64_t)piece * list->k;
            const int count = wf_within(wf_piece_of(segment, cut, piece).length, later ? list->k : leading);
            WF_NO_UNROLL
            for (int rank = later * leading + (wf_lane() & (team - 1));
                 wf_offer(list, rank < count, rank < count ? own[rank] : wf_entry());)
                rank += team;
        }
        if (!later && list->count > list->k)
            wf_thin(list);
    }
}

WF_KERNEL(wf_pick_pieces, WF_THREADS, 0, wf_pieces_launch) {
    const auto outcome_at = [&](int place) { return (wf_entry *)launch.outcomes + (int64_t)place * launch.k; };
    const auto pick = [&](int place, const wf_segment &piece, int64_t) {
        wf_shortlist list = wf_open_shortlist(launch);
        wf_offer_items(&state, &list, piece);
        wf_close_shortlist(&list);
        WF_NO_UNROLL
        for (int rank = wf_lane(); rank < list.count; rank += 32)
            outcome_at(place)[rank] = list.entries[rank];
    };
    wf_visit_pieces(launch, pick, [&](int first, int64_t r, const wf_segment &segment) {
        wf_shortlist list = wf_open_shortlist(launch);
        wf_offer_outcomes(&list, outcome_at(first), segment);
        wf_store_shortlist(&state, &list, r, segment.begin);
    });
}

WF_KERNEL(wf_store_firsts, WF_THREADS, 0, wf_firsts_launch) {
    const wf_state *s = &state;
    wf_await_earlier_launch();
    const int64_t count = wf_resolve_count(launch.count), results = wf_resolve_count(launch.segments) * launch.k;
    WF_NO_UNROLL
    for (int64_t i = (int64_t)wf_block() * WF_THREADS + wf_thread(); i < results;
         i += (int64_t)wf_blocks() * WF_THREADS) {
        const int64_t r = (int64_t)((uint64_t)i / (uint64_t)launch.k), rank = i - r * launch.k;
        const wf_segment segment = wf_segment_at(s, r, count);
        /* Segments that overlap can leave any number there. */
        const uint64_t place =
            rank < segment.length ? ((const wf_index *)launch.positions)[segment.begin + rank] - segment.begin : -1;
        if (place < (uint64_t)segment.length)
            wf_store_value(s, i, wf_load_value_from(s, segment.begin + place, segment.begin));
        else
            wf_store_padding(s, i);
    }
}
#endif
