#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/sort/order_calls.h"

/* Whether item `b` of the second run, which begins at `middle`, comes before item `a` of the first. */
WF_INLINE bool wf_overtakes(const wf_state *s, wf_buffer from, int64_t middle, int64_t b, int64_t a);

/* Where the first run stands once `taken` items of the piece are merged (Odeh et al., "Merge Path"). */
static int64_t wf_split(const void *s, wf_buffer from, const wf_piece *piece, int64_t taken) {
    int64_t low = piece->a + taken - wf_least(taken, piece->b_end - piece->b);
    int64_t high = wf_least(piece->a + taken, piece->a_end);
    while (low < high) {
        const int64_t a = low + (high - low) / 2;
        if (wf_overtakes(s, from, piece->middle, piece->b + taken - 1 - (a - piece->a), a))
            high = a;
        else
            low = a + 1;
    }
    return low;
}
