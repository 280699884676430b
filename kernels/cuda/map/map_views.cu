/* store(i, load(i)) where there are N-d arrays. A thread takes one pack, and finds each array's address once for it. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/map/map_views_launch.h"

WF_INLINE int64_t operator/(int64_t x, const wf_divisor &divisor) {
    return (int64_t)((wf_u128)(2 * (uint64_t)x) * divisor.reciprocal >> 64);
}

/* The first item of a thread's pack; past the count if it has none. A pack belongs to the row in which it begins. */
WF_INLINE int64_t wf_pack_of(const wf_map_views_launch &launch, int64_t thread) {
    if (!launch.row_items)
        return thread * WF_PACK;
    const int64_t line = thread >> launch.across_shift, patch = line / launch.down;
    const int64_t band = patch / launch.row_patches, place = patch - band * launch.row_patches.value;
    const int64_t row = line - (patch - band) * launch.down.value;
    const int64_t begin = row * launch.row_items, first_pack = (int64_t)((uint64_t)(begin + WF_PACK - 1) / WF_PACK);
    const int64_t i =
        (first_pack + (place << launch.across_shift) + (thread & ((1 << launch.across_shift) - 1))) * WF_PACK;
    return i < begin + launch.row_items ? i : launch.count.capacity;
}

WF_KERNEL(wf_map_views, WF_THREADS, 0, wf_map_views_launch) {
    const wf_state *s = &state;
    const int64_t count = wf_resolve_count(launch.count), step = (int64_t)wf_blocks() * WF_THREADS;
    WF_NO_UNROLL
    for (int64_t thread = (int64_t)wf_block() * WF_THREADS + wf_thread(); thread < launch.threads; thread += step) {
        int64_t i = wf_pack_of(launch, thread);
        if (WF_RARELY(!WF_USES_PACKS || i + WF_PACK > count)) {
            WF_NO_UNROLL
            for (const int64_t end = i + wf_within(count - i, WF_PACK); i < end; i++)
                wf_store(s, i, wf_load(s, i));
            continue;
        }
        wf_in_pack in;
        wf_fetch_batch<1>(s, {i, 0, WF_PACK, false, count}, 1, &in);
        wf_out_pack out;
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++)
            wf_store_packed(s, i + j, &out, j, wf_load_packed(s, i + j, &in, j));
        wf_flush(s, i, &out);
    }
}
