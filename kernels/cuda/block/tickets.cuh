/* How a block of a kernel that looks back gets its tile. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/staging.cuh"

/* Asks L2 for the dense arrays under items that a later block will load, to keep memory busy while this one waits. */
WF_INLINE void wf_prefetch_part(const wf_state *s, int64_t first, int items) {
#define WF_PREFETCH(name, type, hint)                                \
    if (s->name.stride == sizeof(type) && hint != WF_CACHE_VOLATILE) \
        wf_prefetch_bytes(s->name.data + first * (int64_t)sizeof(type), items * (int)sizeof(type));
    if (wf_lane() == 0) {
        WF_IN_ARRAYS(WF_PREFETCH)
    }
}

/* Tickets go out in the order that blocks start, so a tile waits only for blocks that already run. While its ticket is
 * on the way, a block asks L2 for the input of a tile soon to come. */
WF_INLINE uint32_t wf_draw_tile(const wf_state *s, const wf_scan_launch &launch, uint32_t *ticket, int64_t count,
                                int warp, int tile_items) {
    if (wf_thread() == 0)
        *ticket = wf_atomic_add_u32((uint32_t *)launch.scratch.zeroed, 1);
    const int64_t ahead = (launch.first_tile + wf_block() + WF_PREFETCH_TILES) * tile_items;
    if (WF_PREFETCH_TILES && warp == WF_WARPS - 1)
        wf_prefetch_part(s, ahead, wf_within(count - ahead, tile_items));
    wf_sync_block();
    return *ticket;
}
