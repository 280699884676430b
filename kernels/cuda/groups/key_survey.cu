/* The box of the keys, and the route that follows from it. A sample mostly settles both. Otherwise a second launch
 * reads every key. */
#include "kernels/cuda/block/last_block.cuh"
#include "kernels/cuda/block/visit.cuh"
#include "kernels/cuda/groups/key_hash.cuh"
#include "kernels/cuda/groups/numbering_launch.h"

struct wf_extremes {
    uint64_t of[2 * WF_MEMBERS] = {};

    __device__ void take_in(const wf_item &key) {
        WF_UNROLL
        for (int e = 0; e < 2 * WF_MEMBERS; e++) {
            const uint64_t x = e % 2 ? key.of[e / 2] : ~key.of[e / 2];
            of[e] = x > of[e] ? x : of[e];
        }
    }
};

WF_INLINE uint64_t wf_warp_greatest(uint64_t x) {
    const uint32_t high = wf_warp_max((uint32_t)(x >> 32));
    return (uint64_t)high << 32 | wf_warp_max(x >> 32 == high ? (uint32_t)x : 0);
}

/* Adds the block's extremes to the grid's, and gives thread e the block's extreme e. */
WF_INLINE uint64_t wf_pool_extremes(wf_survey_progress *progress, const wf_extremes &own) {
    uint64_t(*of_warps)[WF_WARPS] = (uint64_t(*)[WF_WARPS])wf_shared_memory();
    WF_UNROLL
    for (int e = 0; e < 2 * WF_MEMBERS; e++) {
        const uint64_t most = wf_warp_greatest(own.of[e]);
        if (!wf_lane())
            of_warps[e][wf_thread() / 32] = most;
    }
    wf_sync_block();
    uint64_t most = 0;
    if (wf_thread() < 2 * WF_MEMBERS) {
        for (const uint64_t x : of_warps[wf_thread()])
            most = x > most ? x : most;
        wf_atomic_max_u64(&progress->extremes[wf_thread()], most);
    }
    return most;
}

WF_INLINE wf_key_box wf_box_so_far(const wf_survey_progress *progress) {
    wf_key_box box = {};
    WF_UNROLL
    for (int m = 0; m < WF_MEMBERS; m++) {
        box.least[m] = ~wf_peek_word(&progress->extremes[2 * m]);
        box.last[m] = wf_peek_word(&progress->extremes[2 * m + 1]) - box.least[m];
    }
    return box;
}

WF_INLINE wf_numbering wf_route_for(const wf_numbering_launch &launch, const wf_key_box &box, int64_t count) {
    wf_numbering route = {};
    route.box = box;
    uint64_t last_code;
    if (!count || !wf_find_last_code(&box, &last_code)) {
        route.sorted_items = count;
    } else if (last_code < (uint64_t)launch.most_ranged_slots) {
        route.ranged_items = count;
        route.slots = route.ranged_slots = (int64_t)last_code + 1;
    } else {
        route.hashed_items = count;
    }
    return route;
}

/* For a whole warp, and a narrow box of one member. Where many blocks have drawn a key near each end, hardly any key
 * lies far beyond, and a slightly larger box is likely to hold all. A small one grows within its power of two, which
 * costs a reduce by index nothing. */
WF_INLINE bool wf_guess_box(const wf_survey_progress *progress, wf_key_box *box) {
    enum { LEAST_WITNESSES = 8, MOST_EXACT = 4096 };
    const uint64_t last = box->last[0], near = last < MOST_EXACT ? 0 : last / 1024;
    const uint64_t spare = near ? 2 * near : (2UL << (63 - wf_leading_zeros64(last | 7))) - 1 - last;
    uint64_t ends[2] = {~box->least[0], box->least[0] + last};
    bool is_dense = true;
    WF_UNROLL
    for (int e = 0; e < 2; e++) {
        uint32_t witnesses = 0;
        for (int block = wf_lane(); block < WF_GUESSING_BLOCKS; block += 32)
            witnesses += ends[e] - wf_peek_word(&progress->guessed[block][e]) <= near;
        is_dense &= wf_warp_sum(witnesses) >= LEAST_WITNESSES;
        const uint64_t margin = (spare + e) / 2;
        ends[e] += margin < ~ends[e] ? margin : ~ends[e];
    }
    box->least[0] = ~ends[0];
    box->last[0] = ends[1] - box->least[0];
    return is_dense;
}

WF_KERNEL(wf_guess_route, WF_THREADS, 0, wf_numbering_launch) {
    wf_admit_next_launch();
    wf_zero_stale(launch.scratch);
    wf_survey_progress *progress = (wf_survey_progress *)launch.scratch.zeroed;
    const int64_t count = wf_resolve_count(launch.count);
    wf_extremes own;
    if (count)
        own.take_in(wf_load(&state, wf_drawn_position(wf_block() * WF_THREADS + wf_thread(), count)));
    const uint64_t extreme = wf_pool_extremes(progress, own);
    if (wf_thread() < 2)
        progress->guessed[wf_block()][wf_thread()] = extreme;
    if (!wf_finishes_last(&progress->finished_guessing) || wf_thread() >= 32)
        return;
    wf_key_box box = wf_box_so_far(progress);
    wf_numbering route = wf_route_for(launch, box, count);
    /* More keys cannot narrow a box, but several members need all of theirs for their codes. */
    bool is_settled = !count || route.sorted_items || (WF_MEMBERS == 1 && route.hashed_items);
    if (WF_MEMBERS == 1 && route.ranged_items && wf_guess_box(progress, &box)) {
        route = wf_route_for(launch, box, count);
        is_settled = route.ranged_items;
    }
    if (is_settled && !wf_thread()) {
        *launch.numbering = route;
        progress->has_route = true;
    }
}

WF_KERNEL(wf_survey_keys, WF_THREADS, 0, wf_numbering_launch) {
    wf_await_earlier_launch();
    wf_survey_progress *progress = (wf_survey_progress *)launch.scratch.zeroed;
    if (progress->has_route)
        return;
    const int64_t count = wf_resolve_count(launch.count);
    wf_extremes own;
    wf_visit_items<WF_GRAIN>(&state, 0, count, (int64_t)wf_block() * WF_THREADS + wf_thread(),
                             (int64_t)wf_blocks() * WF_THREADS, [&](const wf_item &key) { own.take_in(key); });
    wf_pool_extremes(progress, own);
    if (wf_finishes_last(&progress->finished_surveying) && !wf_thread())
        *launch.numbering = wf_route_for(launch, wf_box_so_far(progress), count);
}
