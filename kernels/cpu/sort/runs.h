/* What the two sorts of entries share. */
#pragma once
#include "kernels/cpu/sort/entries.h"
#include "kernels/cpu/sort/order_calls.h"

/* For under 2^32 entries. `to` may be either of the other two, whose contents are lost. */
WF_OUTLINE void wf_sort_entries(wf_buffer from, wf_buffer temporary, wf_buffer to, int64_t n, wf_image mask);

WF_INLINE int wf_width(wf_wide_image x) {
    return x >> 64 ? 128 - wf_leading_zeros64(x >> 64) : 64 - wf_leading_zeros64(x);
}

WF_INLINE wf_image wf_bits_below(int bit) {
    return bit ? ~(wf_image)0 >> (8 * sizeof(wf_image) - bit) : 0;
}

WF_INLINE void wf_reverse_entries(wf_buffer from, wf_buffer to, int64_t n) {
    WF_VECTOR_LOOP
    for (int64_t i = 0, j = n - 1; i <= j; i++, j--) {
        const wf_entry first = wf_get(from, i), last = wf_get(from, j);
        wf_put(to, i, last);
        wf_put(to, j, first);
    }
}

/* The entries are in order by the bits of `mask` above those of `left`. Sorts each run that is out of order by those.
 */
WF_INLINE void wf_sort_tied_runs(wf_buffer entries, wf_buffer idle, int64_t n, wf_image mask, wf_image left) {
    const wf_item *keys = wf_keys(entries);
    const wf_image done = mask ^ left;
    for (int64_t i = 1; left && i < n; i++) {
        const wf_image image = wf_image_of(keys[i]) & mask;
        if (__builtin_expect(image >= (wf_image_of(keys[i - 1]) & mask), 1))
            continue;
        int64_t first = i - 1;
        while (first && !((wf_image_of(keys[first - 1]) ^ image) & done))
            first--;
        while (++i < n && !((wf_image_of(keys[i]) ^ image) & done))
            continue;
        wf_sort_entries(wf_after(entries, first), wf_after(idle, first), wf_after(entries, first), i - first, left);
    }
}
