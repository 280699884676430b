/* store(i, load(i)). A thread issues all its loads before its first store. */
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/launch.h"
#include "kernels/cuda/block/packs.cuh"

enum { WF_TILE = WF_THREADS * WF_GRAIN * WF_PACK };

WF_INLINE void wf_map_packs(const wf_state *s, int64_t first, int packs) {
    const int64_t mine = first + wf_thread() * WF_PACK;
    wf_in_pack in[WF_GRAIN];
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        if (g * WF_THREADS + wf_thread() < packs)
            wf_fetch(s, mine + g * WF_THREADS * WF_PACK, &in[g]);
    }
    WF_UNROLL
    for (int g = 0; g < WF_GRAIN; g++) {
        if (g * WF_THREADS + wf_thread() >= packs)
            break;
        const int64_t i = mine + g * WF_THREADS * WF_PACK;
        wf_out_pack out;
        WF_UNROLL
        for (int j = 0; j < WF_PACK; j++)
            wf_store_packed(s, i + j, &out, j, wf_load_packed(s, i + j, &in[g], j));
        wf_flush(s, i, &out);
    }
}

WF_INLINE void wf_map_items(const wf_state *s, int64_t first, int from, int to) {
    int k = from + wf_thread();
    WF_NO_UNROLL
    for (; WF_ITEMS_AT_ONCE > 1 && k + (WF_ITEMS_AT_ONCE - 1) * WF_THREADS < to; k += WF_ITEMS_AT_ONCE * WF_THREADS) {
        wf_item items[WF_ITEMS_AT_ONCE];
        WF_UNROLL
        for (int b = 0; b < WF_ITEMS_AT_ONCE; b++)
            items[b] = wf_load(s, first + k + b * WF_THREADS);
        WF_UNROLL
        for (int b = 0; b < WF_ITEMS_AT_ONCE; b++)
            wf_store(s, first + k + b * WF_THREADS, items[b]);
    }
    WF_NO_UNROLL
    for (; k < to; k += WF_THREADS)
        wf_store(s, first + k, wf_load(s, first + k));
}

WF_KERNEL(wf_map, WF_THREADS, 0, wf_launch) {
    const wf_state *s = &state;
    const int64_t count = wf_resolve_count(launch.count), step = (int64_t)wf_blocks() * WF_TILE;
    const bool wide = wf_in_is_wide(s) && wf_out_is_wide(s);
    WF_NO_UNROLL
    for (int64_t first = (int64_t)wf_block() * WF_TILE; first < count; first += step) {
        const int items = wf_within(count - first, WF_TILE), packs = wide ? items / WF_PACK : 0;
        if (wide)
            wf_map_packs(s, first, packs);
        if (packs * WF_PACK < items)
            wf_map_items(s, first, packs * WF_PACK, items);
    }
}
