/* What a scan carries from piece to piece. wf_after gives a result from that and an item's fold within its piece, and
 * wf_advance moves it past a piece, so that the next starts from the very value that this one ended with.
 *
 * A sum of f32 also carries what its last rounding lost, or its error would grow with the number of pieces. */
#pragma once
#include "kernels/cpu/block/combine.h"

/* Whether anything comes before item `begin`. */
WF_INLINE bool wf_has_prefix(int64_t begin) {
    return WF_HAS_INIT || begin;
}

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

/* A row of prefixes holds all its rounded sums and then all its losses, so that vectors load either without shuffles.
 */
WF_INLINE wf_prefix wf_prefix_in(const wf_prefix *row, int64_t width, int64_t j) {
    const float *parts = (const float *)row;
    return (wf_prefix){parts[j], parts[width + j]};
}

WF_INLINE void wf_put_prefix(wf_prefix *row, int64_t width, int64_t j, wf_prefix prefix) {
    float *parts = (float *)row;
    parts[j] = prefix.rounded;
    parts[width + j] = prefix.lost;
}
#else
typedef wf_item wf_prefix;
#define wf_prefix_of(x) (x)
#define wf_prefix_value(prefix) (prefix)
#define wf_after wf_join
#define wf_advance wf_extend_prefix
#define wf_prefix_in(row, width, j) (row)[j]
#define wf_put_prefix(row, width, j, prefix) ((row)[j] = (prefix))
#endif
