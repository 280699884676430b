/* Moves a warp's part of a tile between the iterators and shared memory, where it lies as wf_items in order. Plain
 * arrays go by bulk copy, other dense and aligned ones in packs, and the rest item by item. `first` is a multiple of 32
 * and `part` is aligned to 16 bytes. */
typedef wf_run<wf_item, WF_PACK> wf_item_pack;

#if WF_HAS_BULK_COPY
WF_INLINE bool wf_suits_bulk_copy(const wf_array_state &array) {
    return array.stride == WF_ITEM_BYTES && (uintptr_t)array.data % 16 == 0;
}

/* The leading items that make whole 16-byte words. */
WF_INLINE int wf_bulk_items(int items) {
    return items & -(16 / wf_widest_word(WF_ITEM_BYTES));
}
#endif

/* Asks L2 for the dense arrays under items that a later block will load, which keeps memory busy while this one waits. */
WF_INLINE void wf_prefetch_part(const wf_state *s, int64_t first, int items) {
#if WF_HAS_BULK_COPY
#define WF_PREFETCH(name, type, hint)                                                            \
    if (s->name.stride == sizeof(type) && hint != WF_CACHE_VOLATILE) {                           \
        const char *start = s->name.data + first * (int64_t)sizeof(type);                        \
        const int skipped = (int)(-(uintptr_t)start % 16);                                       \
        const int bytes = (items * (int)sizeof(type) - skipped) & -16;                           \
        if (bytes > 0)                                                                           \
            wf_bulk_prefetch(start + skipped, bytes);                                            \
    }
    if (wf_lane() == 0) {
        WF_IN_ARRAYS(WF_PREFETCH)
    }
#endif
}

/* Gives the number of leading items that it loaded. */
WF_INLINE int wf_load_part_wide(const wf_state *s, int64_t first, int items, wf_item *part, uint64_t *barrier) {
#if WF_HAS_BULK_COPY && defined(WF_IN_PLAIN)
    const int copied = wf_suits_bulk_copy(s->WF_IN_PLAIN) ? wf_bulk_items(items) : 0;
    if (!copied)
        return 0;
    if (wf_lane() == 0)
        wf_bulk_load_start(barrier, part, (wf_item *)s->WF_IN_PLAIN.data + first, copied * WF_ITEM_BYTES);
    wf_sync_warp();
    wf_bulk_load_wait(barrier);
    return copied;
#else
    const int packs = wf_in_is_wide(s) ? items / WF_PACK : 0;
    WF_NO_UNROLL for (int lead = wf_lane(); WF_USES_PACKS && lead < packs; lead += 32 * WF_BATCH) {
        wf_in_pack fetched[WF_BATCH];
        WF_UNROLL for (int b = 0; b < WF_BATCH; b++) {
            if (lead + 32 * b < packs)
                wf_fetch(s, first + (lead + 32 * b) * WF_PACK, &fetched[b]);
        }
        WF_UNROLL for (int b = 0; b < WF_BATCH; b++) {
            if (lead + 32 * b >= packs)
                break;
            const int k = (lead + 32 * b) * WF_PACK;
            wf_item_pack loaded;
            WF_UNROLL for (int j = 0; j < WF_PACK; j++)
                loaded[j] = wf_load_packed(s, first + k + j, &fetched[b], j);
            loaded.write(part + k);
        }
    }
    return packs * WF_PACK;
#endif
}

WF_INLINE void wf_load_part(const wf_state *s, int64_t first, int items, wf_item *part, uint64_t *barrier) {
    int k = wf_load_part_wide(s, first, items, part, barrier) + wf_lane();
    WF_NO_UNROLL for (; WF_USES_PACKS && k + 32 * (WF_BATCH - 1) < items; k += 32 * WF_BATCH) {
        wf_item loaded[WF_BATCH];
        WF_UNROLL for (int b = 0; b < WF_BATCH; b++)
            loaded[b] = wf_load(s, first + k + 32 * b);
        WF_UNROLL for (int b = 0; b < WF_BATCH; b++)
            part[k + 32 * b] = loaded[b];
    }
    WF_NO_UNROLL for (; k < items; k += 32)
        part[k] = wf_load(s, first + k);
    wf_sync_warp();
}

/* Gives the number of leading items that it stored. */
WF_INLINE int wf_store_part_wide(const wf_state *s, int64_t first, int items, const wf_item *part) {
#if WF_HAS_BULK_COPY && defined(WF_OUT_PLAIN)
    const int copied = wf_suits_bulk_copy(s->WF_OUT_PLAIN) ? wf_bulk_items(items) : 0;
    wf_bulk_store_fence();
    wf_sync_warp();
    if (copied && wf_lane() == 0)
        wf_bulk_store((wf_item *)s->WF_OUT_PLAIN.data + first, part, copied * WF_ITEM_BYTES);
    return copied;
#else
    const int packs = wf_out_is_wide(s) ? items / WF_PACK : 0;
    wf_sync_warp();
    WF_NO_UNROLL for (int k = wf_lane() * WF_PACK; WF_USES_PACKS && k < packs * WF_PACK; k += 32 * WF_PACK) {
        wf_item_pack results;
        results.read(part + k);
        wf_out_pack out;
        WF_UNROLL for (int j = 0; j < WF_PACK; j++)
            wf_store_packed(s, first + k + j, &out, j, results[j]);
        wf_flush(s, first + k, &out);
    }
    return packs * WF_PACK;
#endif
}

WF_INLINE void wf_store_part(const wf_state *s, int64_t first, int items, const wf_item *part) {
    WF_NO_UNROLL for (int k = wf_store_part_wide(s, first, items, part) + wf_lane(); k < items; k += 32)
        wf_store(s, first + k, part[k]);
}
