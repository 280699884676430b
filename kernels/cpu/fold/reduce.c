#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/fold/fold.h"

/* The range is not empty. */
static void wf_reduce_range(wf_state_pointer s, int64_t begin, int64_t end, wf_item *total) {
    *total = wf_fold(s, begin, end - begin);
}

/* Stores the result, given the totals of `n` successive ranges. */
static void wf_reduce_finish(wf_state_pointer s, wf_item *totals, int64_t n) {
    wf_item result = n ? wf_fold_pairwise(s, totals, n) : wf_init(s);
    if (WF_HAS_INIT && n)
        result = wf_join_seldom(s, wf_init(s), result);
    wf_store(s, 0, result);
}

WF_ENTRY const struct {
    __typeof__(wf_reduce_range) *range;
    __typeof__(wf_reduce_finish) *finish;
} wf_reduce_kernel = {wf_reduce_range, wf_reduce_finish};
