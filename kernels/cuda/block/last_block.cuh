/* Lets the last block to finish do what would otherwise take a second launch. `finished` starts as 0. */
#pragma once
#include "kernels/cuda/block/grid.cuh"

/* For each of `threads` threads. The last sees all that the others have written, or seen written. */
WF_INLINE bool wf_arrives_last(uint32_t *finished, uint32_t threads) {
    wf_fence();
    const bool is_last = wf_atomic_add_u32(finished, 1) == threads - 1;
    if (is_last)
        wf_fence();
    return is_last;
}

/* For each of `warps` whole warps. */
WF_INLINE bool wf_warp_finishes_last(uint32_t *finished, uint32_t warps) {
    wf_sync_warp();
    const bool is_last = wf_ballot(wf_lane() == 0 && wf_arrives_last(finished, warps));
    wf_sync_warp();
    return is_last;
}

/* For a whole block, which has no more use for the first word of its shared memory. */
WF_INLINE bool wf_finishes_last(uint32_t *finished, uint32_t blocks = wf_blocks()) {
    wf_sync_block();
    if (blocks == 1)
        return true;
    uint32_t *is_last = (uint32_t *)wf_shared_memory();
    if (wf_thread() == 0)
        *is_last = wf_arrives_last(finished, blocks);
    wf_sync_block();
    return *is_last;
}
