/* Reduces rows of one length, in one launch. As they get longer, a thread takes several rows, a team of lanes takes
 * one, each warp of a block takes a piece of one, and several blocks take a part each. The length alone decides, so a
 * row gives the same bits in any batch. */
#include "kernels/common/segments.h"
#include "kernels/cuda/block/last_block.cuh"
#include "kernels/cuda/fold/lane_fold.cuh"
#include "kernels/cuda/segments/axis_reduce_launch.h"
#include "kernels/cuda/segments/teams.cuh"

#if WF_IN_PART(1)
/* Rows that lie a block's width apart. The first load of each brings its other items into L1. */
template <int ROWS> WF_INLINE void wf_reduce_own_rows(const wf_state *s, int64_t lead, int length) {
    wf_running running[ROWS] = {};
    const auto enter = [&](int k, bool has_begun) {
        wf_item items[ROWS];
        WF_UNROLL
        for (int r = 0; r < ROWS; r++)
            items[r] = wf_load(s, (lead + r * WF_THREADS) * length + k);
        WF_UNROLL
        for (int r = 0; r < ROWS; r++)
            running[r].enter(s, has_begun, items[r], k);
    };
    if (length)
        enter(0, false);
    WF_NO_UNROLL
    for (int k = 1; k < length; k++)
        enter(k, true);
    WF_UNROLL
    for (int r = 0; r < ROWS; r++) {
        const int64_t row = lead + r * WF_THREADS, begin = row * length;
        wf_store_reduced(s, row, begin, 1, length, running[r].result(begin + running[r].number));
    }
}

WF_KERNEL(wf_reduce_tiny_rows, WF_THREADS, 0, wf_row_reduce_launch) {
    const wf_state *s = &state;
    const int64_t first = (int64_t)wf_block() * WF_THREADS + wf_thread();
    if (wf_block() < launch.full_blocks)
        return wf_reduce_own_rows<WF_TINY_ROWS_AT_ONCE>(
            s, (int64_t)wf_block() * WF_THREADS * WF_TINY_ROWS_AT_ONCE + wf_thread(), (int)launch.length);
    const int64_t row = first + (int64_t)launch.full_blocks * WF_THREADS * (WF_TINY_ROWS_AT_ONCE - 1);
    if (row < launch.rows)
        wf_reduce_own_rows<1>(s, row, (int)launch.length);
}
#endif

#if WF_IN_PART(0)
/* For a warp: gives the first lane of each team the fold of its `items` from `first`. */
WF_INLINE wf_item wf_fold_piece(const wf_state *s, const wf_row_reduce_launch &launch, int64_t first, int64_t items,
                                int team) {
    const int member = wf_lane() & (team - 1), round = team * WF_LANE_ITEMS;
    const int holders = wf_busy_lanes(wf_within(items, round), team);
    wf_pack_walk walk = {first + member * WF_LANE_STEP, wf_pack_step(team), WF_PACK,
                         wf_in_is_wide(s) && launch.length % WF_PACK == 0, launch.rows * launch.length};
    wf_item total = {};
    WF_NO_UNROLL
    for (bool has_begun = false; !has_begun || (WF_COMMUTATIVE ? items > 0 : wf_ballot(items > 0));
         has_begun = true, items -= round, walk.first += round) {
        const int share = wf_lane_share(wf_within(items, round), member, team);
        wf_item x = {};
        if (share)
            x = wf_fold_lane(s, walk, share);
        if (!WF_COMMUTATIVE)
            x = wf_fold_team(s, x, wf_busy_lanes(wf_within(items, round), team), team);
        if (share)
            total = has_begun ? wf_combine(s, total, x) : x;
    }
    return WF_COMMUTATIVE ? wf_fold_team(s, total, holders, team) : total;
}

WF_KERNEL(wf_reduce_rows, WF_THREADS, WF_RESIDENT, wf_row_reduce_launch) {
    const wf_state *s = &state;
    const int parts = launch.parts.count, sharers = 1 << launch.sharer_shift, member = wf_thread() & (sharers - 1);
    int64_t row = ((int64_t)wf_block() * WF_THREADS + wf_thread()) >> launch.sharer_shift;
    int part = 0;
    if (parts > 1) {
        wf_zero_stale(launch.parts.finished);
        row = wf_block() / parts;
        part = wf_block() % parts;
    }
    const int64_t begin = row * launch.length, skipped = (part * WF_WARPS + member / 32) * launch.piece_items;
    const int64_t left = row < launch.rows ? launch.length - skipped : 0;
    wf_item total = wf_fold_piece(s, launch, begin + skipped, left < launch.piece_items ? left : launch.piece_items,
                                  sharers < 32 ? sharers : 32);
    if (sharers > 32) {
        wf_item *piece_totals = (wf_item *)wf_shared_memory() + wf_thread() / 32;
        if (wf_lane() == 0)
            *piece_totals = total;
        wf_sync_block();
        if (member >= 32)
            return;
        const bool holds = member < sharers / 32 && member * launch.piece_items < left;
        if (holds)
            total = piece_totals[member];
        total = wf_fold_team(s, total, wf_popcount(wf_ballot(holds)), sharers / 32);
    }
    if (parts > 1) {
        wf_item *part_totals = (wf_item *)launch.parts.totals + row * parts;
        if (member == 0)
            part_totals[part] = total;
        if (!wf_warp_finishes_last((uint32_t *)launch.parts.finished.zeroed + row, parts))
            return;
        total = wf_fold_totals(s, part_totals, parts);
    }
    if (member == 0 && row < launch.rows)
        wf_store_reduced(s, row, begin, 1, true, total);
}
#endif
