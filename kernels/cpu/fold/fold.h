/* A range is halved down to leaves of at most WF_LEAF items, so rounding errors grow with the logarithm of the count.
 * A leaf is read by WF_STRETCHES sets of WF_LANES sums, which hide each other's latency. All these take turns at the
 * items: compilers make vectors of a set, but may not regroup reals to find them. An operator that does not commute has
 * one lane, and each of its sums takes a stretch of its own. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/views.h"
#include "kernels/cpu/fold/byte_sums.h"
#include "kernels/cpu/fold/extremes.h"
#include "kernels/cpu/fold/halves.h"
#include "kernels/cpu/fold/neighbours.h"
#include "kernels/cpu/fold/products.h"
#include "kernels/cpu/fold/sets.h"

enum { WF_SUMS = WF_STRETCHES * WF_LANES };
/* A sum that drifts starts anew after a batch of rounds, and its batches are joined as a tree. */
enum { WF_BATCH = WF_DRIFTS ? 32 : WF_LEAF, WF_BATCHES = (WF_LEAF / WF_SUMS + WF_BATCH) / WF_BATCH };

/* A tree of neighbours, which overwrites `items`. */
WF_OUTLINE wf_item wf_fold_pairwise(wf_state_pointer s, wf_item *items, int64_t n) {
    for (int64_t step = 1; step < n; step *= 2)
        for (int64_t k = 0; k + step < n; k += 2 * step)
            items[k] = wf_join(s, items[k], items[k + step]);
    return items[0];
}

#if !WF_MULTIPLIES_REALS && !WF_SEEKS && !WF_PAIRS_NEIGHBOURS && !WF_SUMS_BYTES /* these have leaves of their own */
/* The items that a round takes of each view, and the views. */
enum { WF_STEP = WF_LANES > 1 ? WF_SUMS : 1, WF_VIEWS = WF_SUMS / WF_STEP };

/* Unrolled, since GCC would make vectors across the stretches: see src/cpu/overread.h. */
WF_INLINE void wf_take_round(const wf_state *s, const wf_view *views, int64_t i, int64_t length, int64_t j, bool starts,
                             wf_item (*sums)[WF_LANES]) {
    if (WF_VIEWS == 1)
        wf_prefetch_past(views[0], j, WF_STEP);
#pragma GCC unroll 8
    for (int k = 0; k < WF_STRETCHES; k++)
        wf_take_set(s,
                    WF_VIEWS == 1 ? wf_set_at(views[0], i, j + k * WF_LANES) : wf_set_at(views[k], i + k * length, j),
                    starts, sums[k]);
}

/* Folds the `n` items that each view shows into the WF_SUMS `totals`, or starts those. The views begin `length` apart.
 * Inside the loop over batches, this would take half as long again to compile. */
WF_OUTLINE void wf_fold_stretches(wf_state_pointer s, const wf_view *restrict views, int64_t i, int64_t length,
                                  int64_t n, bool starts, wf_item *restrict totals) {
    wf_item sums[WF_STRETCHES][WF_LANES];
    if (starts)
        wf_take_round(s, views, i, length, 0, true, sums);
    else
        memcpy(sums, totals, sizeof sums);
    for (int64_t j = starts ? WF_STEP : 0; j < n; j += WF_STEP)
        wf_take_round(s, views, i, length, j, false, sums);
#pragma GCC unroll 8
    for (int k = 0; k < WF_STRETCHES; k++) /* a wider move would wait for these stores */
        memcpy(totals + k * WF_LANES, sums[k], sizeof sums[k]);
}

/* How many of the `n` items from `i` one view takes, in whole rounds. Copies are short, so that what is prefetched
 * arrives while they are folded. */
WF_INLINE int64_t wf_rounds_in_reach(const wf_state *s, int64_t i, int64_t n) {
    if (wf_is_one_view(s))
        return n;
    if (WF_VIEWS > 1)
        return wf_least(n, WF_VIEW_ITEMS / WF_VIEWS);
    n = wf_reach(s, i, WF_HAS_ND_INPUT ? n : wf_least(n, 1024), WF_LONG_RUN_BYTES / 2);
    return n < WF_STEP ? WF_STEP : n / WF_STEP * WF_STEP;
}

/* Of `rounds` times WF_SUMS items. */
WF_INLINE wf_item wf_fold_rounds(const wf_state *s, int64_t begin, int64_t rounds, wf_copies *copies) {
    enum { SHARE = WF_VIEW_ITEMS / WF_VIEWS, BATCH_ITEMS = WF_BATCH * WF_STEP };
    const int64_t length = rounds * WF_STEP, batches = WF_DRIFTS ? (rounds + WF_BATCH - 1) / WF_BATCH : 1;
    wf_item totals[WF_BATCHES][WF_SUMS];
    wf_view views[WF_VIEWS];
    for (int64_t j = 0, viewed = 0, n = 0; j < length; j += n) {
        const bool is_new = j == viewed;
        viewed += is_new ? wf_rounds_in_reach(s, begin + j, length - j) : 0;
        WF_VECTOR_LOOP
        for (int k = 0; k < WF_VIEWS; k++)
            views[k] = is_new ? wf_view_of(s, begin + k * length + j, viewed - j, copies, k * SHARE)
                              : wf_view_after(views[k], n);
        n = wf_least(viewed - j, BATCH_ITEMS - j % BATCH_ITEMS);
        wf_fold_stretches(s, views, begin + j, length, n, j % BATCH_ITEMS == 0, totals[j / BATCH_ITEMS]);
    }
    for (int64_t step = 1; step < batches; step *= 2)
        for (int64_t b = 0; b + step < batches; b += 2 * step) {
            WF_INDEPENDENT
            WF_VECTOR_LOOP
            for (int k = 0; k < WF_SUMS; k++)
                totals[b][k] = wf_join(s, totals[b][k], totals[b + step][k]);
        }
    if (WF_LANES == 1)
        return wf_fold_pairwise(s, totals[0], WF_SUMS);
    for (int half = WF_SUMS / 2; half >= WF_LANES; half /= 2) {
        WF_INDEPENDENT
        for (int k = 0; k < half; k++)
            totals[0][k] = wf_join(s, totals[0][k], totals[0][k + half]);
    }
    return wf_fold_pairwise(s, totals[0], WF_LANES);
}

/* The items past the last round are folded apart, or each would be rounded to the size of the total. */
WF_OUTLINE wf_item wf_fold_leaf(wf_state_pointer s, int64_t begin, int64_t n) {
    const int64_t rounds = n / WF_SUMS, done = rounds * WF_SUMS;
    wf_copies copies;
    wf_item total;
    if (rounds)
        total = wf_fold_rounds(s, begin, rounds, &copies);
    if (done == n)
        return total;
    const wf_view view = wf_view_of(s, begin + done, n - done, &copies, 0);
    wf_item rest = wf_seen(s, view, begin + done, 0);
    WF_VECTOR_LOOP
    for (int64_t j = 1; j < n - done; j++)
        rest = (WF_OP_IS_BUILTIN ? wf_join : wf_join_seldom)(s, rest, wf_seen(s, view, begin + done, j));
    return rounds ? wf_join_seldom(s, total, rest) : rest;
}
#endif

#if !WF_SEEKS
WF_OUTLINE wf_item wf_fold(wf_state_pointer s, int64_t begin, int64_t n) {
    if (n <= WF_LEAF)
        return wf_fold_leaf(s, begin, n);
    const int64_t half = wf_left_half(n, WF_LEAF);
    const wf_item left = wf_fold(s, begin, half);
    return wf_join_seldom(s, left, wf_fold(s, begin + half, n - half));
}
#endif
