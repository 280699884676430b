/* Sorts short segments, a batch of up to 32 to a warp, and lists the others. In a round each lane sorts a share of up
 * to WF_LANE_GRAIN entries in registers, and the lanes that share a segment then merge. The tiniest segments get a
 * round of their own, which takes only as long as the longest of them needs. */
#include "kernels/common/segments.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/lengths.cuh"
#include "kernels/cuda/block/staging.cuh"
#include "kernels/cuda/segments/segment_lists.cuh"
#include "kernels/cuda/segments/segment_sort_launch.h"
#include "kernels/cuda/sort/block_merge.cuh"
#include "kernels/cuda/sort/entries.cuh"
#include "kernels/cuda/sort/key_slots.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/sort_launch.h"
#include "kernels/cuda/sort/tile_sort.cu"

#if WF_IN_PART(0)
enum { WF_LANE_SPAN = WF_LANE_GRAIN + 1, WF_LEAST_WIDTH = WF_LANE_GRAIN < 4 ? WF_LANE_GRAIN : 4 };

/* A lane is number `member` of those that share its segment. An idle one has an empty segment. */
struct wf_share {
    int64_t begin;
    int length, member;

    int64_t first(void) const {
        return begin + member * WF_LANE_GRAIN;
    }
    int count(void) const {
        const int left = length - member * WF_LANE_GRAIN;
        return left < WF_LANE_GRAIN ? left : WF_LANE_GRAIN;
    }
};

/* No share has more than `width` entries, a power of two, and only the first `lanes` have any. */
struct wf_round {
    wf_share own;
    int width, lanes;
};

WF_INLINE wf_entry *wf_share_of(int thread) {
    return wf_entry_at(WF_TILE_OFFSET) + thread * WF_LANE_SPAN;
}

/* An entry of some lane's share. */
struct wf_cell {
    bool exists;
    int member, slot;
    int64_t position, begin;
    int at; /* in shared memory, until its segment is merged */
};

/* So that global memory is reached in whole sectors, `width` lanes move each share. Calls `visit` with WF_LEAST_WIDTH
 * cells at a time. */
template <class VISIT> WF_INLINE void wf_visit_shares(const wf_round &round, VISIT visit) {
    enum { MEMBER_SHIFT = 18, COUNT_SHIFT = 24 }; /* above the top of a position, which spares two shuffles */
    const int64_t own_first = round.own.first();
    const uint32_t own_top =
        (uint32_t)(own_first >> 32) | round.own.member << MEMBER_SHIFT | round.own.count() << COUNT_SHIFT;
    const int shift = 31 - wf_leading_zeros32(round.width), step = 32 >> shift, column = wf_lane() & (round.width - 1);
    int owner = (wf_thread() & -32) + (wf_lane() >> shift);
    int at = WF_TILE_OFFSET + (owner * WF_LANE_SPAN + column) * WF_ENTRY_BYTES;
    WF_NO_UNROLL
    for (int left = round.lanes; left > 0; left -= WF_LEAST_WIDTH * step) {
        wf_cell cells[WF_LEAST_WIDTH];
        WF_UNROLL
        for (int b = 0; b < WF_LEAST_WIDTH; b++, owner += step, at += step * WF_LANE_SPAN * WF_ENTRY_BYTES) {
            const uint32_t low = wf_shuffle_word((uint32_t)own_first, owner), top = wf_shuffle_word(own_top, owner);
            const int64_t first = (int64_t)((uint64_t)(top & ((1 << MEMBER_SHIFT) - 1)) << 32 | low);
            const int member = (int)(top >> MEMBER_SHIFT & 31);
            cells[b] = {top >= (uint32_t)(column + 1) << COUNT_SHIFT,
                        member,
                        owner * WF_LANE_GRAIN + column,
                        first + column,
                        first - member * WF_LANE_GRAIN,
                        at};
        }
        visit(cells);
    }
}

WF_INLINE void wf_stage_shares(const wf_state *s, const wf_columns &from, const wf_round &round) {
    wf_visit_shares(round, [&](const wf_cell *cells) {
        WF_UNROLL
        for (int b = 0; b < WF_LEAST_WIDTH; b++) {
            if (cells[b].exists)
                wf_stage_entry({s, 0, cells[b].begin}, from, cells[b].position, wf_entry_at(cells[b].at));
        }
    });
    wf_finish_copies();
}

WF_INLINE void wf_load_shares(const wf_state *s, const wf_round &round) {
    wf_visit_shares(round, [&](const wf_cell *cells) {
        wf_entry batch[WF_LEAST_WIDTH] WF_PARTLY_SET;
        WF_UNROLL
        for (int b = 0; b < WF_LEAST_WIDTH; b++) {
            if (cells[b].exists)
                batch[b] = wf_get_entry({s, 0, cells[b].begin}, {}, cells[b].position);
        }
        WF_UNROLL
        for (int b = 0; b < WF_LEAST_WIDTH; b++) {
            if (cells[b].exists)
                *wf_entry_at(cells[b].at) = wf_enter_tile(batch[b], cells[b].slot, WF_LANE_GRAIN);
        }
    });
}

/* A merged segment lies in one piece, from the share of its first member on. */
WF_INLINE void wf_store_shares(const wf_state *s, const wf_columns &to, const wf_round &round) {
    wf_visit_shares(round, [&](const wf_cell *cells) {
        WF_UNROLL
        for (int b = 0; b < WF_LEAST_WIDTH; b++) {
            const wf_entry entry = *wf_entry_at(cells[b].at - cells[b].member * WF_ENTRY_BYTES);
            if (cells[b].exists)
                wf_put_entry(s, to, cells[b].position, wf_leave_tile(entry, WF_LANE_GRAIN));
        }
    });
}

/* Loads the segments again, as they stand, in which some lane has `lost` entries. */
WF_INLINE void wf_restore_shares(const wf_state *s, const wf_share &own, uint32_t lost) {
    const int members = (own.length + WF_LANE_GRAIN - 1) / WF_LANE_GRAIN;
    const bool spoiled = lost >> (wf_lane() - own.member) & ((1UL << members) - 1);
    wf_sync_warp();
    WF_NO_UNROLL
    for (int k = 0; spoiled && k < own.count(); k++)
        wf_share_of(wf_thread())[k - own.member] = wf_enter_tile(wf_get_entry({s, 0, own.begin}, {}, own.first() + k),
                                                                 wf_thread() * WF_LANE_GRAIN + k, WF_LANE_GRAIN);
}

WF_INLINE void wf_merge_shares(const wf_inputs &in, const wf_share &own) {
    bool has_lost = false;
    WF_NO_UNROLL
    for (int half = 1; wf_ballot(own.length > half * WF_LANE_GRAIN); half *= 2) {
        const int member = own.member & (2 * half - 1), run = half * WF_LANE_GRAIN;
        const int both = own.length - (own.member - member) * WF_LANE_GRAIN;
        const int at = WF_TILE_OFFSET + (wf_thread() - member) * WF_LANE_SPAN * WF_ENTRY_BYTES;
        /* Even an empty run is read, so it must not lie in another warp's shares. */
        const wf_piece second = {at + half * WF_LANE_SPAN * WF_ENTRY_BYTES, both < 2 * run ? both - run : run};
        wf_sync_warp();
        wf_merge_pieces(
            in, {at, both < run ? both : run}, both > run ? second : wf_piece{at, 0}, member, WF_LANE_GRAIN, false,
            [] {}, [&] { has_lost = true; });
    }
    const uint32_t lost = wf_ballot(has_lost);
    if (WF_RARELY(lost))
        wf_restore_shares(in.s, own, lost);
}

WF_INLINE void wf_sort_round(const wf_state *s, const wf_segment_sort_launch &launch, const wf_round &round) {
    const wf_inputs in = {s};
    const wf_columns &from = launch.route.stops[WF_SOURCE], &to = launch.route.stops[WF_SINK];
    const int count = round.own.count();
    wf_note_begins(launch, round.own.begin, round.own.first(), count, 0, 1);
    if (wf_can_stage(from))
        wf_stage_shares(s, from, round);
    else
        wf_load_shares(s, round);
    wf_sync_warp();
    wf_copy_to_slots<1>(in, wf_thread() * WF_LANE_GRAIN, count, WF_LANE_GRAIN);
    wf_sort_runs<WF_LANE_GRAIN>(in, wf_share_of(wf_thread()), count, round.width);
    if (round.width == WF_LANE_GRAIN)
        wf_merge_shares(in, round.own);
    wf_sync_warp();
    wf_store_shares(s, {0, WF_GATHERS_KEYS || WF_GATHERS_VALUES ? to.payloads : 0}, round);
    wf_sync_warp();
}

WF_INLINE wf_round wf_round_of_own(int64_t begin, int length) {
    int width = WF_LEAST_WIDTH;
    WF_UNROLL
    for (int narrower = WF_LEAST_WIDTH; narrower < WF_LANE_GRAIN; narrower *= 2)
        width = wf_ballot(length > narrower) ? 2 * narrower : width;
    return {{begin, length, 0}, width, 32 - wf_leading_zeros32(wf_ballot(length))};
}

/* The segments up to this lane's have `through` shares. Deals out the next whole segments that 32 lanes can take, after
 * `*dealt` shares, and adds theirs to that. */
WF_INLINE wf_round wf_deal_round(int64_t begin, int length, int through, int *dealt) {
    const int before = *dealt, share = before + wf_lane();
    *dealt = (int)wf_shuffle_word(through, wf_popcount(wf_ballot(through <= before + 32)) - 1);
    int holder = 0;
    WF_UNROLL
    for (int step = 16; step; step /= 2)
        holder += (int)wf_shuffle_word(through, holder + step - 1) <= share ? step : 0;
    wf_share own = {wf_shuffle_length(begin, holder), (int)wf_shuffle_word(length, holder)};
    own.member = share - (int)wf_shuffle_word(through, holder) + (own.length + WF_LANE_GRAIN - 1) / WF_LANE_GRAIN;
    return {share < *dealt ? own : wf_share{}, WF_LANE_GRAIN, *dealt - before};
}

WF_INLINE void wf_sort_batch(const wf_state *s, const wf_segment_sort_launch &launch, wf_segment segment) {
    const int length = segment.length <= WF_SHORT_ITEMS ? (int)segment.length : 0;
    bool is_tiny = true;
    int through = 0, shares = 0;
    if (wf_ballot(segment.length > WF_LANE_GRAIN)) {
        if (WF_RAGGED && wf_ballot(segment.length > WF_SHORT_ITEMS))
            wf_list_segments(launch, segment);
        is_tiny = length <= WF_LANE_GRAIN / 2;
        through = (int)wf_warp_sum_through(is_tiny ? 0 : (length + WF_LANE_GRAIN - 1) / WF_LANE_GRAIN);
        shares = (int)wf_shuffle_word(through, 31);
    }
    bool has_tiny = wf_ballot(is_tiny && length);
    WF_NO_UNROLL
    for (int dealt = 0; has_tiny || dealt < shares; has_tiny = false)
        wf_sort_round(s, launch,
                      has_tiny ? wf_round_of_own(segment.begin, is_tiny ? length : 0)
                               : wf_deal_round(segment.begin, length, through, &dealt));
}

/* A warp reads the offsets of its next batch before it sorts this one. */
WF_KERNEL(wf_sort_short_segments, WF_THREADS, WF_SHORT_RESIDENT, wf_segment_sort_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    wf_zero_stale(launch.scratch);
    const int64_t count = wf_resolve_count(launch.count), segments = wf_resolve_count(launch.segment_count);
    const int64_t step = (int64_t)wf_blocks() * WF_WARPS * launch.batch;
    wf_segment segment = {};
    WF_NO_UNROLL
    for (int64_t next = ((int64_t)wf_warp() * wf_blocks() + wf_block()) * launch.batch; next - step < segments;
         next += step) {
        wf_begin begin = {};
        wf_end end = {};
        if (wf_lane() < launch.batch && next + wf_lane() < segments) {
            begin = wf_load_begin(&state, next + wf_lane());
            end = wf_load_end(&state, next + wf_lane());
        }
        wf_sort_batch(&state, launch, segment);
        segment = wf_segment_between(&state, next + wf_lane(), begin, end, count);
    }
}
#endif
