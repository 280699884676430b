/* Find. The blocks take tiles in turn, in ascending order, and each stops at its own first hit or once it sees an
 * earlier one. The scratch holds the distance from the best hit to the count, or 0, and then how many blocks have
 * finished. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/last_block.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/packs.cuh"

enum { WF_TILE = WF_THREADS * WF_GRAIN * WF_PACK };

/* This thread's first hit among the `items` from `first`, or WF_TILE. */
WF_INLINE int wf_first_hit(const wf_state *s, int64_t first, int items) {
    int hit = WF_TILE;
    if (wf_in_is_wide(s) && items == WF_TILE) {
        const int mine = wf_thread() * WF_PACK;
        wf_in_pack packs[WF_GRAIN];
        WF_UNROLL
        for (int g = 0; g < WF_GRAIN; g++)
            wf_fetch(s, first + mine + g * WF_THREADS * WF_PACK, &packs[g]);
        WF_UNROLL
        for (int k = WF_GRAIN * WF_PACK - 1; k >= 0; k--) {
            const int g = k / WF_PACK, j = k % WF_PACK, offset = g * WF_THREADS * WF_PACK + j;
            hit = wf_is_hit(s, wf_load_packed(s, first + mine + offset, &packs[g], j)) ? offset : hit;
        }
        return hit < WF_TILE ? mine + hit : hit;
    }
    WF_UNROLL_BY(WF_ITEMS_AT_ONCE)
    for (int k = wf_thread(); k < items; k += WF_THREADS)
        hit = wf_is_hit(s, wf_load(s, first + k)) && k < hit ? k : hit;
    return hit;
}

WF_KERNEL(wf_find, WF_THREADS, 0, wf_launch) {
    wf_zero_stale(launch.scratch);
    uint64_t *best = (uint64_t *)launch.scratch.zeroed;
    /* Tiles take turns at two words, so that one barrier for each is enough. */
    int32_t *hits = (int32_t *)wf_shared_memory();
    if (wf_thread() < 2)
        hits[wf_thread()] = WF_TILE;
    wf_sync_block();
    const int64_t count = wf_resolve_count(launch.count), step = (int64_t)wf_blocks() * WF_TILE;
    int turn = 0;
    WF_NO_UNROLL
    for (int64_t first = (int64_t)wf_block() * WF_TILE; first < count; first += step, turn ^= 1) {
        const int64_t known = wf_thread() == 0 ? (int64_t)wf_peek_word(best) : 0;
        int hit = wf_first_hit(&state, first, wf_within(count - first, WF_TILE));
        if (known > count - first)
            hit = 0; /* stops the block, and loses to the known hit */
        if (hit < WF_TILE)
            wf_atomic_min_i32(hits + turn, hit);
        wf_sync_block();
        if (hits[turn] < WF_TILE) {
            if (wf_thread() == 0)
                wf_atomic_max_u64(best, count - first - hits[turn]);
            break;
        }
    }
    if (wf_finishes_last((uint32_t *)(best + 1)) && wf_thread() == 0) {
        const int64_t distance = (int64_t)wf_peek_word(best);
        wf_store_position(&state, 0, distance ? count - distance : -1);
    }
}
