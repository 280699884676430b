/* The leaf of fold.h for a built-in sum of bools or bytes in a wider integer, if WF_SUMS_BYTES. Lanes of 16 bits take
 * as many items as cannot overflow them, and only their totals are widened. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/views.h"

#if WF_SUMS_BYTES
enum { WF_BYTE_LANES = 64, WF_MOST_BYTES = INT16_MAX / UINT8_MAX * WF_BYTE_LANES };

WF_INLINE int32_t wf_sum_bytes(const wf_state *s, wf_view view, int64_t i, int64_t n) {
    int16_t sums[2][WF_BYTE_LANES / 2] = {0};
    int64_t j = 0;
    for (; j + WF_BYTE_LANES <= n; j += WF_BYTE_LANES) {
        wf_prefetch_past(view, j, WF_BYTE_LANES);
        for (int k = 0; k < 2; k++) {
            WF_VECTOR_LOOP
            for (int lane = 0; lane < WF_BYTE_LANES / 2; lane++)
                sums[k][lane] += (int16_t)wf_seen(s, view, i, j + k * (WF_BYTE_LANES / 2) + lane);
        }
    }
    int32_t total = 0;
    WF_VECTOR_LOOP
    for (int lane = 0; lane < WF_BYTE_LANES / 2; lane++)
        total += sums[0][lane] + sums[1][lane];
    for (; j < n; j++)
        total += (int16_t)wf_seen(s, view, i, j);
    return total;
}

WF_OUTLINE wf_item wf_fold_leaf(wf_state_pointer s, int64_t begin, int64_t count) {
    wf_copies copies;
    int32_t total = 0;
    for (int64_t i = begin, end = begin + count, n; i < end; i += n) {
        n = wf_reach(s, i, wf_least(end - i, WF_MOST_BYTES), WF_LONG_RUN_BYTES);
        total += wf_sum_bytes(s, wf_view_of(s, i, n, &copies, 0), i, n);
    }
    return (wf_item)total;
}
#endif
