/* What a scan carries from piece to piece. wf_after gives a result from that and an item's fold within its piece, and
 * wf_advance moves it past a piece, so that the next starts from the very value that this one ended with.
 *
 * A sum of f32 also carries what its last rounding lost, or its error would grow with the number of pieces. */
#pragma once
#include "kernels/cpu/block/combine.h"

#if WF_SUMS_REALS && WF_DRIFTS
typedef struct wf_prefix {
    float rounded, lost;
} wf_prefix;

/* -0.0 is nothing, where +0.0 would change a sum of -0.0. */
WF_INLINE wf_prefix wf_prefix_of(wf_item x) {
    return (wf_prefix){x, -0.0F};
}

WF_INLINE wf_item wf_prefix_value(wf_prefix prefix) {
    return prefix.rounded;
}

WF_INLINE wf_item wf_after(const wf_state *s, wf_prefix prefix, wf_item x) {
    return prefix.rounded + (prefix.lost + x);
}

/* Knuth's two-sum, which gives a NaN once the sum is not finite. */
WF_INLINE wf_prefix wf_advance(const wf_state *s, wf_prefix prefix, wf_item x) {
    const float added = prefix.lost + x, sum = prefix.rounded + added, taken = sum - prefix.rounded;
    const float lost = (prefix.rounded - (sum - taken)) + (added - taken);
    return (wf_prefix){sum, __builtin_fabsf(lost) > 0 ? lost : -0.0F};
}
#else
typedef wf_item wf_prefix;
#define wf_prefix_of(x) (x)
#define wf_prefix_value(prefix) (prefix)
#define wf_after wf_join
#define wf_advance wf_join
#endif
