/* Which ranks make a quantile, and how it is computed from their items, on both devices. The formulas are NumPy's. */
#pragma once
#include "kernels/common/quantile_methods.h"
#include "kernels/common/sampling.h"

/* The result lies `weight` of the way from the item of the first rank to that of the last. */
typedef struct wf_quantile_place {
    wf_ranks ranks;
    double weight;
} wf_quantile_place;

/* NumPy multiplies in the precision of q, which can move the rank to another item. */
WF_INLINE double wf_rank_of_quantile(double q, int q_bits, int64_t last) {
    const double rounded = (float)last * (float)q;
    return q_bits && rounded <= (double)last ? rounded : (double)last * q;
}

/* Among `count` items. Without any, the last rank is before the first. */
WF_INLINE wf_quantile_place wf_place_of_quantile(double q, int q_bits, int method, int64_t count) {
    const double exact = count ? wf_rank_of_quantile(q, q_bits, count - 1) : 0;
    const int64_t below = (int64_t)exact;
    const double weight = exact - (double)below;
    const bool is_nearer_above = weight > 0.5 || (weight == 0.5 && below % 2);
    const bool rises = method == WF_TAKES_NEAREST ? is_nearer_above : weight > 0 && method != WF_TAKES_LOWER;
    const wf_quantile_place place = {{below + (rises && !wf_interpolates(method)), count ? below + rises : -1},
                                     method == WF_TAKES_LINEAR ? weight : 0.5};
    return place;
}

/* The first item of a column, whose items lie `step` apart. */
WF_INLINE int64_t wf_top_of_column(int64_t column, int64_t length, int64_t step) {
    const int64_t matrix = (int64_t)((uint64_t)column / (uint64_t)step);
    return matrix * length * step + (column - matrix * step);
}

/* Whether item i is not skipped. */
WF_INLINE bool wf_is_present(const wf_state *s, int64_t i, wf_item item) {
#if defined(WF_HAS_FLAG)
    return wf_passes(s, wf_load_flag(s, i));
#elif defined(WF_HAS_PASSES)
    return wf_passes(s, item);
#else
    return true;
#endif
}

WF_INLINE bool wf_is_present_in_pack(const wf_state *s, int64_t i, wf_item item, const wf_in_pack *pack, int j) {
#ifdef WF_HAS_FLAG
    return wf_passes(s, wf_load_flag_packed(s, i, pack, j));
#else
    return wf_is_present(s, i, item);
#endif
}

/* Where the difference is not finite, NumPy's formula would give NaN for a result that exists. */
WF_INLINE wf_between wf_interpolate(int method, double weight, wf_item lower, wf_item upper) {
    const wf_between a = (wf_between)WF_NUMBER_OF(lower), b = (wf_between)WF_NUMBER_OF(upper), t = (wf_between)weight;
    if (a == b)
        return a;
    if (method == WF_TAKES_MEDIAN)
        return isfinite(a + b) ? (a + b) / 2 : a / 2 + b / 2;
    const wf_between difference = WF_ITEM_IS_REAL && WF_ITEM_BYTES == 4 ? (float)b - (float)a : b - a;
    if (!isfinite(difference))
        return (wf_between)((double)a * (1 - weight) + (double)b * weight);
    return weight < 0.5 ? a + difference * t : b - difference * (wf_between)(1 - weight);
}

WF_INLINE void wf_store_quantile(const wf_state *s, int64_t i, int method, double weight, wf_item lower,
                                 wf_item upper) {
    if (wf_interpolates(method))
        wf_store_between(s, i, wf_interpolate(method, weight, lower, upper));
    else
        wf_store(s, i, lower);
}

/* For a segment with a NaN, or without items. */
WF_INLINE void wf_store_no_quantile(const wf_state *s, int64_t i, int method, int64_t segment) {
    if (WF_ITEM_IS_REAL || wf_interpolates(method))
        wf_store_between(s, i, NAN);
    else
        wf_fault(&s->faults, WF_FAULT_NO_ITEMS, 0, segment);
}

/* Of `length` items that ascend, and lie `step` apart. Any NaN is the last. */
WF_INLINE void wf_store_quantile_of_sorted(const wf_state *s, int64_t i, double q, int q_bits, int method,
                                           int64_t segment, int64_t first, int64_t length, int64_t step) {
    if (!length || (WF_ITEM_IS_REAL && isnan((double)WF_NUMBER_OF(wf_load(s, first + (length - 1) * step))))) {
        wf_store_no_quantile(s, i, method, segment);
        return;
    }
    const wf_quantile_place place = wf_place_of_quantile(q, q_bits, method, length);
    wf_store_quantile(s, i, method, place.weight, wf_load(s, first + place.ranks.first * step),
                      wf_load(s, first + place.ranks.last * step));
}
