/* Folds of short and middling segments, in one set of WF_LANES lanes. `dense` is as in wf_load_either.
 *
 * A built-in sum, minimum or maximum can fill unused lanes with something that changes nothing. With masked loads, a
 * short segment then takes no branch on its length, which could not be predicted. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"

#define WF_PADS ((WF_OP_IS_PLUS || WF_OP_IS_EXTREME) && WF_ITEM_IS_NUMBER && WF_LANES > 1 && WF_MAY_PAD)

#if WF_PADS
enum { WF_FEW = WF_LANES };
#else
enum { WF_FEW = WF_LANES > 1 ? 2 * WF_LANES : 32 };
#endif
typedef wf_item wf_lanes[WF_LANES] WF_ALIGNED(WF_PADS ? 32 : WF_ITEM_ALIGNMENT);

/* Puts the last 1 to WF_LANES items in their lanes, or without padding the first WF_LANES. */
WF_INLINE void wf_start_lanes(const wf_state *s, int64_t i, int64_t n, wf_item *sums, bool dense) {
#if WF_PADS
    /* As wide as a lane, or the masks would be made in halves. */
    typedef __typeof__(__builtin_choose_expr(WF_LANES == 8, 0, 0L)) index;
    const wf_item padding = WF_OP_IS_PLUS ? -(wf_item)0 : wf_load(s, i); /* +0.0 would change a sum of -0.0 */
    if (dense) {
        wf_prefetch(s, i, WF_LANES);
        WF_INDEPENDENT
        WF_VECTOR_LOOP
        for (index lane = 0; lane < WF_LANES; lane++)
            sums[lane] = lane < (index)n ? wf_load_either(s, i + lane, true) : padding;
    } else {
#pragma GCC unroll 8
        for (int lane = 0; lane < WF_LANES; lane++)
            sums[lane] = lane < n ? wf_load(s, i + lane) : padding;
    }
#else
    for (int lane = 0; lane < WF_LANES; lane++)
        sums[lane] = wf_load_either(s, i + lane, dense);
#endif
}

/* Joins the two halves of the lanes, until one is left. */
WF_INLINE wf_item wf_fold_across(const wf_state *s, wf_item *sums, bool dense) {
#if WF_PADS && WF_EXACT
    wf_item total = WF_OP_IS_PLUS ? 0 : sums[0];
    WF_VECTOR_LOOP
    for (int lane = 0; dense && lane < WF_LANES; lane++)
        total = wf_join(s, total, sums[lane]);
    if (dense)
        return total;
#elif WF_PADS
    /* In scalars, a minimum or maximum of reals branches. */
#pragma GCC unroll 3
    for (int half = WF_LANES / 2; dense && half; half /= 2) {
        union {
            wf_item vector __attribute__((vector_size(WF_LANES * sizeof(wf_item))));
            wf_item lanes[WF_LANES];
        } own, others;
        own.vector = *(const __typeof__(own.vector) *)sums;
#pragma GCC unroll 8
        for (int lane = 0; lane < WF_LANES; lane++)
            others.vector[lane] = own.vector[lane ^ half];
        WF_VECTOR_LOOP
        for (int lane = 0; lane < WF_LANES; lane++)
            sums[lane] = wf_join(s, sums[lane], others.lanes[lane]);
    }
    if (dense)
        return sums[0];
#endif
#pragma GCC unroll 5
    for (int half = WF_LANES / 2; half; half /= 2)
        for (int lane = 0; lane < half; lane++)
            sums[lane] = wf_join(s, sums[lane], sums[lane + half]);
    return sums[0];
}

/* Of more than WF_FEW items. */
WF_INLINE wf_item wf_fold_lanes(const wf_state *s, int64_t begin, int64_t n, bool dense) {
    const int64_t whole = (n - WF_PADS) & -WF_LANES;
    wf_lanes sums;
    wf_start_lanes(s, WF_PADS ? begin + whole : begin, n - whole, sums, dense);
    for (int64_t i = WF_PADS ? 0 : WF_LANES; i < whole; i += WF_LANES) {
        if (dense)
            wf_prefetch(s, begin + i, WF_LANES);
        WF_VECTOR_LOOP
        for (int lane = 0; lane < WF_LANES; lane++)
            sums[lane] = wf_join(s, sums[lane], wf_load_either(s, begin + i + lane, dense));
    }
    wf_item total = wf_fold_across(s, sums, dense);
    for (int64_t i = whole; !WF_PADS && i < n; i++)
        total = wf_join(s, total, wf_load(s, begin + i));
    return total;
}

/* What wf_fold_across has in `lane` after two steps, if 4 or 8 lanes hold `n` items and padding. */
WF_INLINE wf_item wf_fold_quartet(const wf_state *s, int64_t begin, int64_t n, int lane) {
    enum { HALF = WF_LANES / 2, QUARTER = WF_LANES / 4 };
    wf_item left = wf_load(s, begin + lane);
    if (lane + QUARTER >= n)
        return left;
    wf_item right = wf_load(s, begin + lane + QUARTER);
    if (lane + HALF < n)
        left = wf_join(s, left, wf_load(s, begin + lane + HALF));
    if (lane + HALF + QUARTER < n)
        right = wf_join(s, right, wf_load(s, begin + lane + HALF + QUARTER));
    return wf_join(s, left, right);
}

/* Of 1 to WF_FEW items. */
WF_INLINE wf_item wf_fold_few(const wf_state *s, int64_t begin, int64_t n, bool dense) {
    if (WF_PADS && WF_MASKS_LOADS && dense) {
        wf_lanes sums;
        wf_start_lanes(s, begin, n, sums, true);
        return wf_fold_across(s, sums, true);
    }
    if (WF_PADS && !WF_EXACT) { /* the same grouping, since filling lanes one by one is slow */
        const wf_item even = wf_fold_quartet(s, begin, n, 0);
        return WF_LANES == 8 && n > 1 ? wf_join(s, even, wf_fold_quartet(s, begin, n, 1)) : even;
    }
    wf_item total = wf_load(s, begin);
    WF_VECTOR_LOOP
    for (int64_t i = 1; i < n; i++)
        total = wf_join(s, total, wf_load(s, begin + i));
    return total;
}
