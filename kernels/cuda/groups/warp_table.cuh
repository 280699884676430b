/* A warp's subtotal for each bin of a slice, in shared memory. The bytes of a bin decide how many warps fit a
 * multiprocessor, and so the speed of a reduce by index. */
#pragma once
#include "kernels/common/subtotals.h"
#include "kernels/cuda/groups/by_index_launch.h"

/* The warps' tables lie one after another. */
WF_INLINE char *wf_warp_table_place(int warp, int slice) {
    const int bin_bytes = wf_warp_bin_bytes(WF_ITEM_BYTES, WF_SUBTOTAL_BYTES, WF_SUBTOTAL_LEVELS > 1);
    return wf_shared_memory() + warp * wf_warp_table_bytes(slice, bin_bytes);
}

#if WF_SUBTOTAL_LEVELS > 1
/* An array for each level, and then the numbers of entries. */
struct wf_warp_table {
    wf_item *levels;
    uint16_t *entries;
    int slice;

    wf_warp_table(int warp, int slice) : slice(slice) {
        levels = (wf_item *)wf_warp_table_place(warp, slice);
        entries = (uint16_t *)(levels + WF_TABLE_LEVELS * slice);
    }

    void clear(int bin) const {
        entries[bin] = 0;
    }

    bool has(int bin) const {
        return entries[bin];
    }

    void enter(const wf_state *s, int bin, const wf_item &x) const {
        const uint32_t earlier = entries[bin];
        entries[bin] = earlier < 0xFFFF ? earlier + 1 : 0x8000; /* the same digits below the last level */
        wf_enter_levels(s, levels + bin, WF_TABLE_LEVELS, slice, earlier, x);
    }

    wf_item value(const wf_state *s, int bin) const {
        return wf_fold_levels(s, levels + bin, WF_TABLE_LEVELS, slice, entries[bin]);
    }
};
#else
/* The subtotals, and then whether each has begun. A sum of reals starts from -0.0, and so need not wait to ask. */
struct wf_warp_table {
    wf_subtotal *subtotals;
    bool *has_begun;

    wf_warp_table(int warp, int slice) {
        subtotals = (wf_subtotal *)wf_warp_table_place(warp, slice);
        has_begun = (bool *)(subtotals + slice);
    }

    void clear(int bin) const {
        has_begun[bin] = false;
#if WF_SUMS_REALS
        subtotals[bin] = -0.0;
#endif
    }

    bool has(int bin) const {
        return has_begun[bin];
    }

    void enter(const wf_state *s, int bin, const wf_item &x) const {
        wf_enter_subtotal(s, &subtotals[bin], WF_SUMS_REALS || has_begun[bin], x);
        has_begun[bin] = true;
    }

    wf_item value(const wf_state *s, int bin) const {
        return wf_subtotal_value(s, &subtotals[bin]);
    }
};
#endif
