/* A stretch is one thread's consecutive items of a tile in shared memory. It is worked through from left to right, in
 * chunks. */
#pragma once
#include "kernels/cuda/block/before_stretch.cuh"
#include "kernels/cuda/block/chunks.cuh"
#include "kernels/cuda/block/product_chunks.cuh"
#include "kernels/cuda/block/total.cuh"

WF_INLINE wf_item wf_fold_chunk(const wf_state *s, const wf_staged *from) {
    const wf_chunk chunk = wf_read_chunk(from);
    wf_item total = wf_staged_item(s, chunk.items[0]);
    WF_UNROLL
    for (int j = 1; j < WF_CHUNK_ITEMS; j++)
        total = wf_append_item(s, total, wf_staged_item(s, chunk.items[j]));
    return total;
}

/* A sum that must rise takes the very steps that its scan will. A widened item is cheaper to take in than a total. */
WF_INLINE wf_item wf_append_chunk(const wf_state *s, wf_item total, const wf_staged *from) {
    if (!WF_RISES && !WF_IS_STAGED_NARROW)
        return wf_combine(s, total, wf_fold_chunk(s, from));
    const wf_chunk chunk = wf_read_chunk(from);
#ifdef WF_GROUPS_FACTORS
    return wf_multiply_chunk(s, total, chunk);
#else
    WF_UNROLL
    for (int j = 0; j < WF_CHUNK_ITEMS; j++)
        total = wf_append_item(s, total, wf_staged_item(s, chunk.items[j]));
    return total;
#endif
}

/* Only of a whole stretch, since nothing follows one that is cut short. Its chunks are odd in number, and
 * WF_CHUNKS_AT_ONCE, the number taken at once, is 1 or 2. */
WF_INLINE wf_item wf_fold_stretch(const wf_state *s, const wf_staged *stretch, int items) {
    wf_item total = wf_fold_chunk(s, stretch);
    WF_NO_UNROLL
    for (int k = WF_CHUNK_ITEMS; k < items; k += WF_CHUNKS_AT_ONCE * WF_CHUNK_ITEMS) {
        WF_UNROLL
        for (int c = 0; c < WF_CHUNKS_AT_ONCE; c++)
            total = wf_append_chunk(s, total, stretch + k + c * WF_CHUNK_ITEMS);
    }
    return total;
}

WF_INLINE void wf_scan_step(const wf_state *s, wf_before *before, wf_staged *item) {
    const wf_item next = wf_extend_prefix(s, before->item, wf_staged_item(s, *item));
    *item = wf_staged_result(s, before->around(WF_EXCLUSIVE ? before->item : next));
    before->item = next;
}

template <int CHUNKS> WF_INLINE void wf_scan_chunks(const wf_state *s, wf_before *before, wf_staged *first) {
    wf_chunk chunks[CHUNKS];
    WF_UNROLL
    for (int c = 0; c < CHUNKS; c++)
        chunks[c] = wf_read_chunk(first + c * WF_CHUNK_ITEMS);
    WF_UNROLL
    for (int c = 0; c < CHUNKS; c++) {
#ifdef WF_GROUPS_FACTORS
        wf_scan_product_chunk(s, &before->item, &chunks[c]);
#else
        WF_UNROLL
        for (int j = 0; j < WF_CHUNK_ITEMS; j++)
            wf_scan_step(s, before, &chunks[c].items[j]);
#endif
        wf_write_chunk(first + c * WF_CHUNK_ITEMS, chunks[c]);
    }
}

WF_INLINE void wf_scan_stretch(const wf_state *s, wf_before before, wf_staged *stretch, int items) {
    int k = 0;
    if (!WF_HAS_INIT && WF_RARELY(!before.present)) { /* the first item of all is its own result */
        before.item = wf_staged_item(s, stretch[0]);
        if (WF_IS_STAGED_NARROW)
            stretch[0] = wf_staged_result(s, before.item);
        WF_NO_UNROLL
        for (k = 1; k < WF_CHUNK_ITEMS && k < items; k++)
            wf_scan_step(s, &before, &stretch[k]);
    }
    WF_NO_UNROLL
    for (; k + WF_CHUNKS_AT_ONCE * WF_CHUNK_ITEMS <= items; k += WF_CHUNKS_AT_ONCE * WF_CHUNK_ITEMS)
        wf_scan_chunks<WF_CHUNKS_AT_ONCE>(s, &before, stretch + k);
    if (WF_CHUNKS_AT_ONCE > 1 && k + WF_CHUNK_ITEMS <= items) {
        wf_scan_chunks<1>(s, &before, stretch + k);
        k += WF_CHUNK_ITEMS;
    }
    WF_NO_UNROLL
    for (; WF_CHUNK_ITEMS > 1 && WF_RARELY(k < items); k++)
        wf_scan_step(s, &before, &stretch[k]);
}
