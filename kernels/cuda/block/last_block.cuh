/* Lets the last block to finish do what would otherwise take a second launch. */
#pragma once

/* For a whole block, which has no more use for the first word of its shared memory. The last sees all that the others
 * wrote to global memory. `finished` starts as 0. */
WF_INLINE bool wf_finishes_last(uint32_t *finished) {
    wf_sync_block();
    if (wf_blocks() == 1)
        return true;
    uint32_t *earlier_blocks = (uint32_t *)wf_shared_memory();
    if (wf_thread() == 0) {
        wf_fence();
        *earlier_blocks = wf_atomic_add_u32(finished, 1);
        wf_fence();
    }
    wf_sync_block();
    return *earlier_blocks == wf_blocks() - 1;
}
