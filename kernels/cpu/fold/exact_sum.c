#include "kernels/common/exact.h"
#include "kernels/common/exact_layout.h"
#include "kernels/cpu/block/arrays.h"

enum { WF_BLOCK_ITEMS = 256 };

WF_INLINE void wf_load_block(wf_state_pointer s, int64_t first, int n, double *restrict x, bool dense) {
    for (int k = 0; k < n; k++)
        x[k] = wf_load_either(s, first + k, dense);
}

static void wf_tally_range(wf_state_pointer s, int64_t begin, int64_t end, wf_limb_tally *tally) {
#ifdef WF_HAS_PARTIAL_SUM
    for (int64_t i = begin; i < end; i++)
        wf_tally_partial_sum(s, tally, i);
#else
    WF_ALIGNED(WF_LINE_BYTES) double x[WF_BLOCK_ITEMS];
    for (int64_t first = begin; first < end; first += WF_BLOCK_ITEMS) {
        const int n = (int)wf_least(end - first, WF_BLOCK_ITEMS);
        if (n == WF_BLOCK_ITEMS && wf_in_is_dense(s)) {
            wf_prefetch(s, first, WF_BLOCK_ITEMS);
            wf_load_block(s, first, WF_BLOCK_ITEMS, x, true);
        } else {
            wf_load_block(s, first, n, x, false);
            for (int k = n; k < WF_BLOCK_ITEMS; k++)
                x[k] = -0.0;
        }
        wf_tally_block(tally, x, WF_BLOCK_ITEMS);
    }
#endif
}

static void wf_tally_finish(wf_state_pointer s, wf_limb_tally *tally) {
    wf_limbs sum;
    wf_tally_init(s, tally);
    wf_store_tally(s, tally, &sum);
}

WF_ENTRY const struct {
    __typeof__(wf_tally_range) *range;
    __typeof__(wf_tally_finish) *finish;
} wf_exact_sum_kernel = {wf_tally_range, wf_tally_finish};
