/* Folds of short and middling segments, in one set of WF_LANES lanes. A view shows the segment from item `begin`.
 *
 * A built-in sum, minimum or maximum can fill unused lanes with something that changes nothing. With masked loads, a
 * short segment then takes no branch on its length, which could not be predicted. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/fold/sets.h"

#define WF_PADS ((WF_OP_IS_PLUS || WF_OP_IS_EXTREME) && WF_ITEM_IS_NUMBER && WF_LANES > 1 && WF_MAY_PAD)

#if WF_PADS
enum { WF_FEW = WF_LANES };
#else
enum { WF_FEW = WF_LANES > 1 ? 2 * WF_LANES : 32 };
#endif
typedef wf_item wf_lanes[WF_LANES] WF_ALIGNED(WF_PADS || WF_ADDS_HALVES ? 32 : WF_ITEM_ALIGNMENT);

/* Puts the last 1 to WF_LANES items in their lanes, or without padding the first WF_LANES. */
WF_INLINE void wf_start_lanes(const wf_state *s, wf_view view, int64_t begin, int64_t n, wf_item *sums) {
#if WF_PADS
    /* As wide as a lane, or the masks would be made in halves. */
    typedef __typeof__(__builtin_choose_expr(WF_LANES == 8, 0, 0L)) index;
    const wf_item padding =
        WF_OP_IS_PLUS ? -(wf_item)0 : wf_seen(s, view, begin, 0); /* +0.0 would change a sum of -0.0 */
    wf_prefetch_past(view, 0, WF_LANES);
    WF_INDEPENDENT
    WF_VECTOR_LOOP
    for (index lane = 0; lane < WF_LANES; lane++)
        sums[lane] = lane < (index)n ? wf_seen(s, view, begin, lane) : padding;
#else
    wf_take_set(s, wf_set_at(view, begin, 0), true, sums);
#endif
}

/* Joins the two halves of the lanes, until one is left. */
WF_INLINE wf_item wf_fold_across(const wf_state *s, wf_item *sums) {
#if WF_EXACT && WF_ITEM_IS_NUMBER && (WF_OP_IS_PLUS || WF_OP_IS_EXTREME)
    wf_item total = WF_OP_IS_PLUS ? 0 : sums[0];
    WF_VECTOR_LOOP
    for (int lane = 0; lane < WF_LANES; lane++)
        total = wf_join(s, total, sums[lane]);
    return total;
#elif WF_PADS || WF_ADDS_HALVES
    /* In scalars, a minimum or maximum of reals branches. */
#pragma GCC unroll 3
    for (int half = WF_LANES / 2; half; half /= 2) {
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
    return sums[0];
#else
#pragma GCC unroll 5
    for (int half = WF_LANES / 2; half; half /= 2)
        for (int lane = 0; lane < half; lane++)
            sums[lane] = wf_join(s, sums[lane], sums[lane + half]);
    return sums[0];
#endif
}

/* Of more than WF_FEW items. */
WF_INLINE wf_item wf_fold_lanes(const wf_state *s, wf_view view, int64_t begin, int64_t n) {
    const int64_t whole = (n - WF_PADS) & -WF_LANES, first = WF_PADS ? whole : 0;
    wf_lanes sums;
    wf_start_lanes(s, wf_view_after(view, first), begin + first, n - whole, sums);
    int64_t j = WF_PADS ? 0 : WF_LANES;
    for (; WF_SUMS_REALS && j + 4 * WF_LANES <= whole; j += 4 * WF_LANES) {
        wf_prefetch_past(view, j, 4 * WF_LANES);
        wf_take_four_sets(s, wf_set_at(view, begin, j), wf_set_at(view, begin, j + WF_LANES),
                          wf_set_at(view, begin, j + 2 * WF_LANES), wf_set_at(view, begin, j + 3 * WF_LANES), false,
                          sums);
    }
    for (; j < whole; j += WF_LANES) {
        wf_prefetch_past(view, j, WF_LANES);
        wf_take_set(s, wf_set_at(view, begin, j), false, sums);
    }
    wf_item total = wf_fold_across(s, sums);
    for (j = whole; !WF_PADS && j < n; j++)
        total = wf_join(s, total, wf_seen(s, view, begin, j));
    return total;
}

/* What wf_fold_across has in `lane` after two steps, if 4 or 8 lanes hold `n` items and padding. */
WF_INLINE wf_item wf_fold_quartet(const wf_state *s, wf_view view, int64_t begin, int64_t n, int lane) {
    enum { HALF = WF_LANES / 2, QUARTER = WF_LANES / 4 };
    wf_item left = wf_seen(s, view, begin, lane);
    if (lane + QUARTER >= n)
        return left;
    wf_item right = wf_seen(s, view, begin, lane + QUARTER);
    if (lane + HALF < n)
        left = wf_join(s, left, wf_seen(s, view, begin, lane + HALF));
    if (lane + HALF + QUARTER < n)
        right = wf_join(s, right, wf_seen(s, view, begin, lane + HALF + QUARTER));
    return wf_join(s, left, right);
}

/* Of 1 to WF_FEW items. */
WF_INLINE wf_item wf_fold_few(const wf_state *s, wf_view view, int64_t begin, int64_t n) {
    if (WF_PADS && WF_MASKS_LOADS && WF_COPIES_ITEMS) {
        wf_lanes sums;
        wf_start_lanes(s, view, begin, n, sums);
        return wf_fold_across(s, sums);
    }
    if (WF_PADS && !WF_EXACT) { /* the same grouping, since filling lanes one by one is slow */
        const wf_item even = wf_fold_quartet(s, view, begin, n, 0);
        return WF_LANES == 8 && n > 1 ? wf_join(s, even, wf_fold_quartet(s, view, begin, n, 1)) : even;
    }
    wf_item total = wf_seen(s, view, begin, 0);
    WF_VECTOR_LOOP
    for (int64_t j = 1; j < n; j++)
        total = wf_join(s, total, wf_seen(s, view, begin, j));
    return total;
}
