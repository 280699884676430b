/* Reduce by index: each part of the input is folded into a table of its own, and the tables in order. */
#include "kernels/common/bin_of.h"
#include "kernels/common/index_tables.h"
#include "kernels/common/subtotals.h"
#include "kernels/cpu/block/arrays.h"

#ifdef WF_HAS_LENGTH
enum { WF_COUNTS = 1 };
#else
enum { WF_COUNTS = 0 }; /* a length need not be true, which saves a store */
#endif
enum { WF_STEP = 16 };

/* Some subtotals can start empty, and tell whether they still are. That spares testing a length for each item. */
#if WF_SUMS_REALS
/* -0.0 changes no sum. An item of -0.0 leaves it looking empty, and so must be counted. */
#define WF_STARTS_EMPTY true
#define wf_clear(subtotal) (*(subtotal) = -0.0)
#define wf_shows_items(subtotal) (wf_f64_bits(*(subtotal)) != wf_f64_bits(-0.0))
#define wf_would_not_show(x) (__builtin_memcmp(&(x), &(wf_item){-0.0F}, sizeof(x)) == 0)
#elif WF_SUBTOTAL_LEVELS > 1
#define WF_STARTS_EMPTY true
#define wf_clear(subtotal) ((subtotal)->entries = 0)
#define wf_shows_items(subtotal) ((subtotal)->entries != 0)
#define wf_would_not_show(x) false
#else
#define WF_STARTS_EMPTY false
#define wf_clear(subtotal) (void)0
#define wf_shows_items(subtotal) false
#define wf_would_not_show(x) false
#endif

WF_INLINE void wf_enter(const wf_state *s, wf_subtotal *restrict subtotals, uint32_t *restrict lengths, uint64_t bin,
                        wf_item x) {
    if (WF_STARTS_EMPTY || __builtin_expect(lengths[bin] != 0, 1)) {
        wf_extend_subtotal(s, &subtotals[bin], x);
        if (WF_COUNTS || __builtin_expect(wf_would_not_show(x), 0))
            lengths[bin]++;
    } else {
        wf_begin_subtotal(&subtotals[bin], x);
        lengths[bin] = 1;
    }
}

WF_ENTRY void wf_fill_table(wf_state_pointer s, int64_t begin, int64_t end, int64_t bins, char *table) {
    wf_subtotal *subtotals = (wf_subtotal *)table;
    uint32_t *lengths = (uint32_t *)(table + wf_lengths_offset(bins, WF_SUBTOTAL_BYTES));
    memset(lengths, 0, bins * sizeof *lengths);
    for (int64_t bin = 0; bin < bins; bin++)
        wf_clear(&subtotals[bin]);
    int64_t i = begin;
    for (; wf_in_is_dense(s) && i + WF_STEP <= end; i += WF_STEP) {
        const wf_in_pack in = wf_in_at(s, i);
        wf_prefetch(s, i, WF_STEP);
#pragma GCC unroll 4
        for (int j = 0; j < WF_STEP; j++) {
            const uint64_t bin = wf_bin_of(s, wf_load_bin_packed(s, i + j, &in, j), bins);
            if (__builtin_expect(bin < (uint64_t)bins, 1))
                wf_enter(s, subtotals, lengths, bin, wf_load_packed(s, i + j, &in, j));
        }
    }
    for (; i < end; i++) {
        const uint64_t bin = wf_bin_of(s, wf_load_bin(s, i), bins);
        if (bin < (uint64_t)bins)
            wf_enter(s, subtotals, lengths, bin, wf_load(s, i));
    }
}

WF_ENTRY void wf_fold_tables(wf_state_pointer s, const char *tables, int64_t parts, int64_t bins) {
    for (int64_t bin = 0; bin < bins; bin++) {
        wf_subtotal total;
        wf_begin_subtotal(&total, wf_init(s));
        int64_t length = 0;
        for (int64_t part = 0; part < parts; part++) {
            const char *table = tables + part * wf_table_bytes(bins, WF_SUBTOTAL_BYTES);
            const wf_subtotal *own = (const wf_subtotal *)table + bin;
            const uint32_t *lengths = (const uint32_t *)(table + wf_lengths_offset(bins, WF_SUBTOTAL_BYTES));
            const uint32_t more = WF_COUNTS ? lengths[bin] : lengths[bin] || wf_shows_items(own);
            if (more)
                wf_enter_subtotal(s, &total, length || WF_HAS_INIT, wf_subtotal_value(s, own));
            length += more;
        }
        wf_store(s, bin, wf_subtotal_value(s, &total));
#ifdef WF_HAS_LENGTH
        wf_store_length(s, bin, length);
#endif
    }
}
