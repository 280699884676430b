/* An exact sum in one launch. Each warp keeps a tally in shared memory, each block adds its limbs to those in the
 * scratch, and the block that arrives last stores the result. No order among them can show. */
#include "kernels/common/exact.h"
#include "kernels/common/exact_layout.h"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/packs.cuh"

enum { WF_LANE_ITEMS = WF_GRAIN * WF_PACK };

#ifdef WF_HAS_PARTIAL_SUM
enum { WF_TILE = 1 };

WF_INLINE void wf_tally_tile(const wf_state *s, int64_t first, int64_t, wf_limb_tally *tally, uint64_t *) {
    if (wf_lane() == 0)
        wf_tally_partial_sum(s, tally, first);
}
#else
enum { WF_TILE = 32 * WF_LANE_ITEMS };

WF_INLINE void wf_load_lane(const wf_state *s, int64_t first, int64_t count, double x[WF_LANE_ITEMS]) {
    if (WF_RARELY(!wf_in_is_wide(s) || count - first < WF_TILE)) {
        const int items = wf_within(count - first, WF_TILE);
        WF_UNROLL
        for (int k = 0; k < WF_LANE_ITEMS; k++)
            x[k] = 32 * k + wf_lane() < items ? wf_load(s, first + 32 * k + wf_lane()) : (wf_item)-0.0;
        return;
    }
    const int64_t own = first + wf_lane() * WF_PACK;
    wf_in_pack packs[WF_GRAIN];
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++)
        wf_fetch(s, own + g * 32 * WF_PACK, &packs[g]);
    WF_UNROLL
    for (int k = 0; k < WF_LANE_ITEMS; k++)
        x[k] = wf_load_packed(s, own + k / WF_PACK * 32 * WF_PACK + k % WF_PACK, &packs[k / WF_PACK], k % WF_PACK);
}

/* For a warp. `units` has at most 51 bits and a sign, so the sums of its two parts fit a word each. */
WF_INLINE void wf_add_units(wf_i128 *limb, int64_t units) {
    enum { LOW_BITS = 26 };
    const uint32_t low = wf_warp_sum((uint32_t)units & ((1U << LOW_BITS) - 1));
    const int32_t high = (int32_t)wf_warp_sum((uint32_t)(units >> LOW_BITS));
    if (wf_lane() == 0)
        *limb += (int64_t)high * (1 << LOW_BITS) + low;
}

/* As wf_tally_block, for a warp. */
WF_INLINE void wf_tally_tile(const wf_state *s, int64_t first, int64_t count, wf_limb_tally *tally, uint64_t *seen) {
    double x[WF_LANE_ITEMS];
    wf_load_lane(s, first, count, x);
    int limb = wf_first_limb(wf_warp_max(wf_survey(x, WF_LANE_ITEMS, seen)));
    if (WF_RARELY(limb == WF_TOP_LIMB))
        wf_add_units(&tally->limbs[limb--], wf_take_top_limb(x, WF_LANE_ITEMS, seen));
    bool any_remains;
    WF_NO_UNROLL
    do
        wf_add_units(&tally->limbs[limb], wf_take_limb(x, WF_LANE_ITEMS, limb, &any_remains));
    while (limb-- && wf_ballot(any_remains));
}
#endif

/* For a warp. True in the block that arrives last, whose tally is then that of them all. */
WF_INLINE bool wf_pool_tallies(uint64_t *pooled, wf_limb_tally *tally, wf_limbs *own) {
    enum { SEEN = WF_LIMBS, ARRIVALS };
    const int lane = wf_lane();
    if (lane == 0) {
        wf_carry(tally, false, own);
        wf_atomic_or_u64(&pooled[SEEN], own->seen);
    }
    wf_sync_warp();
    for (int j = lane; j < WF_LIMBS; j += 32) {
        if (own->limbs[j])
            wf_atomic_add_u64(&pooled[j], own->limbs[j]);
    }
    wf_fence();
    wf_sync_warp();
    if (!wf_ballot(lane == 0 && wf_atomic_add_u64(&pooled[ARRIVALS], 1) == wf_blocks() - 1))
        return false;
    wf_fence();
    wf_sync_warp();
    for (int j = lane; j < WF_LIMBS; j += 32)
        tally->limbs[j] = (int64_t)wf_peek_word(&pooled[j]);
    if (lane == 0)
        tally->seen = wf_peek_word(&pooled[SEEN]);
    wf_sync_warp();
    return true;
}

WF_KERNEL(wf_sum_exactly, WF_THREADS, WF_RESIDENT, wf_launch) {
    const wf_state *s = &state;
    const int64_t count = wf_resolve_count(launch.count);
    const int lane = wf_lane(), warp = wf_warp();
    wf_limb_tally *tallies = (wf_limb_tally *)wf_shared_memory();
    wf_zero_stale(launch.scratch);
    wf_zero_in_block<WF_THREADS>(tallies, WF_WARPS * sizeof(wf_limb_tally));
    wf_sync_block();

    uint64_t seen = 0;
    WF_NO_UNROLL
    for (int64_t first = ((int64_t)wf_block() * WF_WARPS + warp) * WF_TILE; first < count;
         first += (int64_t)wf_blocks() * WF_WARPS * WF_TILE)
        wf_tally_tile(s, first, count, &tallies[warp], &seen);
    uint32_t seen_by_any = 0;
    for (uint32_t flag = WF_SAW_ITEM; flag <= WF_SAW_MINUS_INFINITY; flag *= 2)
        seen_by_any |= wf_ballot(seen & flag) ? flag : 0;
    if (lane == 0)
        tallies[warp].seen |= seen_by_any;
    if (wf_block() == 0 && wf_thread() == 0)
        wf_tally_init(s, tallies);
    wf_sync_block();

    if (wf_thread() <= WF_LIMBS) {
        for (int w = 1; w < WF_WARPS; w++) {
            if (wf_thread() < WF_LIMBS)
                tallies[0].limbs[wf_thread()] += tallies[w].limbs[wf_thread()];
            else
                tallies[0].seen |= tallies[w].seen;
        }
    }
    wf_sync_block();
    wf_limbs *room = (wf_limbs *)&tallies[1];
    if (warp == 0 && (wf_blocks() == 1 || wf_pool_tallies((uint64_t *)launch.scratch.zeroed, tallies, room)) &&
        lane == 0)
        wf_store_tally(s, tallies, room);
}
