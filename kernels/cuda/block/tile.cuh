/* Moves a warp's part of a tile between the iterators and shared memory, where it lies staged in order. Plain
 * arrays bypass the registers, other dense and aligned ones go in packs, and the rest item by item. `first` is a
 * multiple of 32 and `part` is aligned to 16 bytes. */
#pragma once
#include "kernels/cuda/block/backward.cuh"
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/block/packs.cuh"
#include "kernels/cuda/block/staged.cuh"

typedef wf_run<wf_staged, WF_PACK> wf_staged_pack;

/* How many leading items of a plain array's part make whole, aligned 16-byte words. */
WF_INLINE int wf_items_in_words(const wf_array_state &array, int items) {
    const bool wide = array.stride == WF_STAGED_BYTES && (uintptr_t)array.data % 16 == 0;
    return wide ? items & -(16 / wf_widest_word(WF_STAGED_BYTES)) : 0;
}

WF_INLINE void wf_stage_pack(const wf_state *s, int64_t i, const wf_in_pack *fetched, wf_staged *to) {
    wf_staged_pack loaded;
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++)
        loaded[j] = wf_load_staged_packed(s, i + j, fetched, j);
    loaded.write(to);
}

#if WF_HAS_ASYNC_COPY
/* Starts copying items of a plain array, in words of WIDTH bytes. */
template <int ITEMS, int WIDTH> WF_INLINE void wf_copy_staged(wf_staged *to, const void *from) {
    for (int at = 0; at < ITEMS * WF_STAGED_BYTES; at += WIDTH)
        wf_async_load<WIDTH>((char *)to + at, (const char *)from + at);
}
#endif

/* Starts loading, and gives the number of leading items that it will cover. */
WF_INLINE int wf_load_wide(const wf_state *s, int64_t first, int items, wf_staged *part) {
#if WF_HAS_ASYNC_COPY && defined(WF_STAGED_FROM)
    const int covered = wf_items_in_words(s->WF_STAGED_FROM, items);
    const char *from = s->WF_STAGED_FROM.data + first * WF_STAGED_BYTES;
    WF_NO_UNROLL
    for (int at = 16 * wf_lane(); at < covered * WF_STAGED_BYTES; at += 16 * 32)
        wf_async_load<16>((char *)part + at, from + at);
    return covered;
#else
    const int packs = wf_in_is_wide(s) ? items / WF_PACK : 0;
    WF_NO_UNROLL
    for (int lead = wf_lane(); WF_USES_PACKS && lead < packs; lead += 32 * WF_BATCH) {
        wf_in_pack fetched[WF_BATCH];
        const wf_pack_walk walk = {first + lead * WF_PACK, 32 * WF_PACK, WF_PACK, true, first + items};
        const int wanted = (packs - lead + 31) >> 5;
        wf_fetch_batch<WF_BATCH>(s, walk, wanted, fetched);
        WF_UNROLL
        for (int b = 0; b < WF_BATCH; b++) {
            if (b >= wanted)
                break;
            const int k = (lead + 32 * b) * WF_PACK;
            wf_stage_pack(s, first + k, &fetched[b], part + k);
        }
    }
    return packs * WF_PACK;
#endif
}

/* Starts loading the items past the first `loaded`, with many in flight. */
WF_INLINE void wf_load_narrow(const wf_state *s, int64_t first, int loaded, int items, wf_staged *part) {
#if WF_HAS_ASYNC_COPY && defined(WF_STAGED_FROM) && WF_GIVEN_ALIGNMENT >= 4
    const int64_t stride = s->WF_STAGED_FROM.stride;
    const char *from = s->WF_STAGED_FROM.data + (first + loaded + wf_lane()) * stride;
    WF_NO_UNROLL
    for (int k = loaded + wf_lane(); k < items; k += 32, from += 32 * stride)
        wf_copy_staged<1, wf_widest_word(WF_GIVEN_ALIGNMENT)>(part + k, from);
#else
    WF_NO_UNROLL
    for (int lead = loaded + wf_lane(); lead < items; lead += 32 * WF_BATCH) {
        wf_staged batch[WF_BATCH];
        WF_UNROLL
        for (int b = 0; b < WF_BATCH; b++) {
            if (lead + 32 * b < items)
                batch[b] = wf_load_staged(s, first + lead + 32 * b);
        }
        WF_UNROLL
        for (int b = 0; b < WF_BATCH; b++) {
            if (lead + 32 * b < items)
                part[lead + 32 * b] = batch[b];
        }
    }
#endif
}

/* Follows wf_load_wide, whose result is `loaded`. */
WF_INLINE void wf_finish_load(const wf_state *s, int64_t first, int loaded, int items, wf_staged *part) {
    if (WF_RARELY(loaded < items))
        wf_load_narrow(s, first, loaded, items, part);
#if WF_HAS_ASYNC_COPY && defined(WF_STAGED_FROM)
    wf_async_wait();
#endif
    wf_sync_warp();
}

WF_INLINE wf_staged_pack wf_read_results(const wf_staged *from) {
    wf_staged_pack results;
    WF_UNROLL_BY(wf_staged_pack::WORDS <= 64 ? wf_staged_pack::WORDS : 1)
    for (int w = 0; w < wf_staged_pack::WORDS; w++)
        results.words[w] = wf_load_uncut((const wf_staged_pack::word *)from + w);
    return results;
}

WF_INLINE void wf_store_pack(const wf_state *s, int64_t i, const wf_staged_pack &results, bool is_backward) {
    wf_out_pack out;
    WF_UNROLL
    for (int j = 0; j < WF_PACK; j++)
        wf_store_staged_packed(s, i + j, &out, j, results[j]);
    if (WF_RARELY(is_backward))
        wf_turn_out_pack(&out);
    wf_flush(s, wf_pack_index(i, is_backward), &out);
}

/* Gives the number of leading items that it stored. */
WF_INLINE int wf_store_wide(const wf_state *s, int64_t first, int items, const wf_staged *part) {
#if WF_HAS_BULK_COPY && defined(WF_STAGED_FOR)
    const int copied = wf_items_in_words(s->WF_STAGED_FOR, items);
    wf_bulk_store_fence();
    wf_sync_warp();
    if (copied && wf_lane() == 0)
        wf_bulk_store((wf_staged *)s->WF_STAGED_FOR.data + first, part, copied * WF_STAGED_BYTES);
    return copied;
#else
    const int packs = wf_out_is_wide(s) ? items / WF_PACK : 0;
    wf_sync_warp();
    WF_NO_UNROLL
    for (int k = wf_lane() * WF_PACK; WF_USES_PACKS && k < packs * WF_PACK; k += 32 * WF_PACK)
        wf_store_pack(s, first + k, wf_read_results(part + k), false);
    return packs * WF_PACK;
#endif
}

WF_INLINE void wf_store_part(const wf_state *s, int64_t first, int items, const wf_staged *part) {
    WF_NO_UNROLL
    for (int k = wf_store_wide(s, first, items, part) + wf_lane(); WF_RARELY(k < items); k += 32)
        wf_store_staged(s, first + k, part[k]);
}
