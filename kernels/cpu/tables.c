/* Reduce by index: each part of the input is folded into a table of its own, and the tables in order. */
#ifdef WF_HAS_LENGTH
enum { WF_COUNTS = 1 };
#else
enum { WF_COUNTS = 0 }; /* a length stops at 1, which saves a store */
#endif
enum { WF_STEP = 16 };

WF_INLINE void wf_enter(const wf_state *s, wf_item *restrict items, uint32_t *restrict lengths, uint64_t bin,
                        wf_item x) {
    if (__builtin_expect(lengths[bin] != 0, 1)) {
        items[bin] = wf_join(s, items[bin], x);
        lengths[bin] += WF_COUNTS;
    } else {
        items[bin] = x;
        lengths[bin] = 1;
    }
}

WF_ENTRY void wf_fill_table(wf_state_pointer s, int64_t begin, int64_t end, int64_t bins, char *table) {
    wf_item *items = (wf_item *)table;
    uint32_t *lengths = (uint32_t *)(table + wf_lengths_offset(bins, WF_ITEM_BYTES));
    memset(lengths, 0, bins * sizeof *lengths);
    int64_t i = begin;
    for (; wf_in_is_dense(s) && i + WF_STEP <= end; i += WF_STEP) {
        const wf_in_pack in = wf_in_at(s, i);
        wf_prefetch(s, i, WF_STEP);
#pragma GCC unroll 4
        for (int j = 0; j < WF_STEP; j++) {
            const uint64_t bin = (uint64_t)wf_load_bin_packed(s, i + j, &in, j);
            if (__builtin_expect(bin < (uint64_t)bins, 1))
                wf_enter(s, items, lengths, bin, wf_load_packed(s, i + j, &in, j));
        }
    }
    for (; i < end; i++) {
        const uint64_t bin = (uint64_t)wf_load_bin(s, i);
        if (bin < (uint64_t)bins)
            wf_enter(s, items, lengths, bin, wf_load(s, i));
    }
}

WF_ENTRY void wf_fold_tables(wf_state_pointer s, const char *tables, int64_t parts, int64_t bins) {
    for (int64_t bin = 0; bin < bins; bin++) {
        wf_item total = wf_init(s);
        int64_t length = 0;
        for (int64_t part = 0; part < parts; part++) {
            const char *table = tables + part * wf_table_bytes(bins, WF_ITEM_BYTES);
            const wf_item *item = (const wf_item *)table + bin;
            const uint32_t more = ((const uint32_t *)(table + wf_lengths_offset(bins, WF_ITEM_BYTES)))[bin];
            if (more)
                total = length || WF_HAS_INIT ? wf_join(s, total, *item) : *item;
            length += more;
        }
        wf_store(s, bin, total);
#ifdef WF_HAS_LENGTH
        wf_store_length(s, bin, length);
#endif
    }
}
