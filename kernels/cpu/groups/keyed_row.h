/* wf_scan_row(s, items, heads, n, open, is_open, results) scans `n` items, which it may change, starting anew at each
 * head. `*open` is the fold of the run so far, if `is_open`, and is updated. A reduce gets the fold before each head,
 * and nothing elsewhere. There must be room for WF_ROW results. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/compact_row.h"

#if WF_HAS_TALLY
#define WF_REDUCES true
#else
#define WF_REDUCES false
#endif

#if WF_OP_IS_PLUS && WF_ITEM_IS_NUMBER && (WF_ITEM_BYTES == 4 || WF_ITEM_BYTES == 8) && WF_ROW >= 8

/* Sums go by vectors, which have 32 bytes on every processor, so that the grouping is the same on all. */
#if WF_ITEM_BYTES == 4
typedef int32_t wf_lane;
#define WF_EACH_LANE(F, x) F(0, x), F(1, x), F(2, x), F(3, x), F(4, x), F(5, x), F(6, x), F(7, x)
#else
typedef int64_t wf_lane;
#define WF_EACH_LANE(F, x) F(0, x), F(1, x), F(2, x), F(3, x)
#endif
typedef wf_item wf_vector __attribute__((vector_size(32)));
typedef wf_lane wf_lanes __attribute__((vector_size(32)));
enum { WF_LANES = sizeof(wf_vector) / sizeof(wf_item) };

/* Lane k of the result is lane `FROM(k, x)` of `v`. */
#ifdef __clang__
#define WF_PERMUTE(v, FROM, x) __builtin_shufflevector(v, v, WF_EACH_LANE(FROM, x))
#else
#define WF_PERMUTE(v, FROM, x) __builtin_shuffle(v, (wf_lanes){WF_EACH_LANE(FROM, x)})
#endif
#define WF_EARLIER_BY(k, lanes) ((k) < (lanes) ? (k) : (k) - (lanes))
#define WF_SAME(k, x) (x)
/* The bits of the `lanes` that end with lane k. */
#define WF_WINDOW(k, lanes) ((2 << (k)) - 1 - (((2 << (k)) - 1) >> (lanes)))

WF_INLINE wf_vector wf_if_any(wf_lanes bits, wf_vector yes, wf_vector no) {
    const wf_lanes none = bits == 0;
    return (wf_vector)((none & (wf_lanes)no) | (~none & (wf_lanes)yes));
}

/* `yes` in each lane whose window holds a head, and `no` in the others. */
WF_INLINE wf_vector wf_if_head(wf_lanes heads, int window, wf_vector yes, wf_vector no) {
    return wf_if_any(heads & (wf_lanes){WF_EACH_LANE(WF_WINDOW, window)}, yes, no);
}

#if WF_SUMS_REALS
/* In each span of `2 * lanes`, the second half gets the last sum of the first, so sums never fall: see fold/tile.h. */
#define WF_END_OF_FIRST_HALF(k, lanes) ((k) / (2 * (lanes)) * 2 * (lanes) + (lanes)-1)
/* The bits of its half up to lane k; in a first half, one that WF_SCAN_STEP sets. */
#define WF_OWN_HALF(k, lanes) ((k) & (lanes) ? (2 << (k)) - (1 << (k) / (lanes) * (lanes)) : 1)
#define WF_SCAN_STEP(v, heads, lanes)                                        \
    wf_if_any((heads | 1) & (wf_lanes){WF_EACH_LANE(WF_OWN_HALF, lanes)}, v, \
              WF_PERMUTE(v, WF_END_OF_FIRST_HALF, lanes) + v)
#else
#define WF_SCAN_STEP(v, heads, lanes) wf_if_head(heads | 1, lanes, v, WF_PERMUTE(v, WF_EARLIER_BY, lanes) + v)
#endif

WF_INLINE void wf_scan_row(const wf_state *s, wf_item *items, wf_mask mask, int n, wf_item *open, bool is_open,
                           wf_item *results) {
    const wf_item start = WF_HAS_INIT ? wf_init(s) : 0;
    const wf_vector init = {WF_EACH_LANE(WF_SAME, start)};
    wf_vector carry = {WF_EACH_LANE(WF_SAME, *open)}, v = carry;
    for (int j = 0; j < n; j += WF_LANES) {
        const wf_lanes heads = (wf_lanes){0} + (wf_lane)(mask >> j);
        memcpy(&v, items + j, sizeof v);
        if (WF_HAS_INIT)
            v = wf_if_head(heads, 1, init + v, v);
        v = WF_SCAN_STEP(v, heads, 1);
        v = WF_SCAN_STEP(v, heads, 2);
        if (WF_LANES > 4)
            v = WF_SCAN_STEP(v, heads, 4);
        if (j || is_open)
            v = wf_if_head(heads, WF_LANES, v, carry + v);
        wf_vector result = v;
        if (WF_REDUCES || WF_EXCLUSIVE) /* the first lane takes the carry */
            result = wf_if_head((wf_lanes){0} + 1, 1, carry, WF_PERMUTE(v, WF_EARLIER_BY, 1));
        if (WF_EXCLUSIVE)
            result = wf_if_head(heads, 1, init, result);
        memcpy(results + j, &result, sizeof result);
        carry = WF_PERMUTE(v, WF_SAME, WF_LANES - 1);
    }
    *open = v[(n - 1) % WF_LANES];
}

#else

/* The fold after one more item. A built-in has no effects, so it may be computed in vain, which saves a branch. */
WF_INLINE wf_item wf_continue(const wf_state *s, wf_item sum, wf_item item, bool is_head) {
    if (!WF_OP_IS_BUILTIN)
        return is_head ? item : wf_join(s, sum, item);
    const wf_item joined = wf_join(s, sum, item);
    return __builtin_expect_with_probability(is_head, true, 0.5) ? item : joined;
}

/* The row is scanned apart from the open run, so the processor overlaps rows and hides the operator's latency. */
WF_INLINE void wf_scan_row(const wf_state *s, wf_item *items, wf_mask heads, int n, wf_item *open, bool is_open,
                           wf_item *results) {
    for (wf_mask rest = heads; WF_HAS_INIT && rest; rest &= rest - 1) {
        wf_item *head = &items[__builtin_ctz(rest)];
        *head = wf_join(s, wf_init(s), *head);
    }
    wf_item before[WF_ROW + 1]; /* the fold before each item, and after the last */
    wf_item sum = before[1] = items[0];
    if (WF_REDUCES && !heads) {
        for (int j = 1; j < n; j++)
            sum = wf_join(s, sum, items[j]);
        *open = is_open ? wf_join(s, *open, sum) : sum;
        return;
    }
    for (int j = 1; j < n; j++)
        before[j + 1] = sum = wf_continue(s, sum, items[j], heads >> j & 1);
    const wf_item earlier = before[0] = *open;
    const int lead = heads ? __builtin_ctz(heads) : n;
    for (int j = WF_REDUCES && lead ? lead : 1; is_open && j <= lead; j++)
        before[j] = wf_join(s, earlier, before[j]);
    *open = before[n];
    memcpy(results, before + (!WF_REDUCES && !WF_EXCLUSIVE), WF_ROW * sizeof(wf_item));
    for (wf_mask rest = heads; WF_EXCLUSIVE && rest; rest &= rest - 1)
        results[__builtin_ctz(rest)] = wf_init(s);
}

#endif
