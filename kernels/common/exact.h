/* Adds reals without error. Adding and then subtracting a large constant cuts a double into a multiple of some unit and
 * a remainder, both exact (Rump, Ogita and Oishi, 2008). A block of items is cut so at each limb's unit, from the top
 * down, until nothing remains. The time grows with the range of exponents within a block, by a pass for every 45. */
#pragma once
#include "kernels/common/exact_layout.h"

enum { WF_TOP_LIMB = 46 }; /* of one double; its constant would overflow */

/* The constant has room to gather the multiples of 63 items, which spares a GPU the integer sums. A CPU would then lose
 * its vectors. */
#ifdef __cplusplus
#define WF_CUTTER_GATHERS true
#define WF_EACH_ITEM WF_UNROLL
#else
#define WF_CUTTER_GATHERS false
#define WF_EACH_ITEM
#endif

/* The upper half of a double's bits, without its sign. */
WF_INLINE uint32_t wf_magnitude(double x) {
    return (uint32_t)(wf_f64_bits(x) >> 32) & INT32_MAX;
}

WF_INLINE int wf_first_limb(uint32_t magnitude) {
    return (int)(((magnitude >> 20) + 51) / WF_LIMB_BITS);
}

/* Gives the greatest magnitude. A block is padded with -0.0, which changes nothing. */
WF_INLINE uint32_t wf_survey(const double *x, int n, uint64_t *seen) {
    uint32_t greatest = 0, signs = ~0U;
    WF_EACH_ITEM
    for (int k = 0; k < n; k++) {
        greatest = wf_magnitude(x[k]) > greatest ? wf_magnitude(x[k]) : greatest;
        signs &= (uint32_t)(wf_f64_bits(x[k]) >> 32);
    }
    *seen |= signs >> 31 ? WF_SAW_ITEM : WF_SAW_ITEM | WF_SAW_PLUS_SIGN;
    return greatest;
}

/* Takes the infinities and NaNs out of `x`, and its multiples of the top limb's unit, and gives their number. */
WF_INLINE int64_t wf_take_top_limb(double *x, int n, uint64_t *seen) {
    int64_t total = 0;
    WF_EACH_ITEM
    for (int k = 0; k < n; k++) {
        const uint64_t bits = wf_f64_bits(x[k]);
        const bool finite = wf_magnitude(x[k]) < 0x7FF00000, is_nan = bits << 12;
        *seen |= !finite * (is_nan ? WF_SAW_INFINITY | WF_SAW_MINUS_INFINITY : WF_SAW_INFINITY << (bits >> 63));
        x[k] = finite ? x[k] : 0;
        if (WF_ITEM_BYTES == 8) { /* no float is so large */
            const int units = (int)(x[k] * 0x1p-996);
            total += units;
            x[k] -= units * 0x1p996;
        }
    }
    return total;
}

/* Likewise for a lower limb, once the higher ones are taken. */
WF_INLINE int64_t wf_take_limb(double *x, int n, int limb, bool *any_remains) {
    const uint64_t empty = (uint64_t)(WF_LIMB_BITS * limb + 1) << 52 | (uint64_t)1 << 51;
    double cutter = wf_f64_from_bits(empty);
    uint64_t total = 0, remains = 0;
    WF_EACH_ITEM
    for (int k = 0; k < n; k++) {
        const double cut = cutter + x[k];
        x[k] -= cut - cutter;
        remains |= wf_f64_bits(x[k]);
        if (WF_CUTTER_GATHERS)
            cutter = cut;
        else
            total += wf_f64_bits(cut) - empty;
    }
    *any_remains = (WF_ITEM_BYTES == 4 ? remains >> 32 << 32 : remains) << 1; /* no part of a float is subnormal */
    return (int64_t)(total + wf_f64_bits(cutter) - empty);
}

/* Overwrites `x`. */
WF_INLINE void wf_tally_block(wf_limb_tally *tally, double *x, int n) {
    uint64_t seen = tally->seen;
    int limb = wf_first_limb(wf_survey(x, n, &seen));
    if (limb == WF_TOP_LIMB)
        tally->limbs[limb--] += wf_take_top_limb(x, n, &seen);
    for (bool any_remains = true; any_remains && limb >= 0; limb--)
        tally->limbs[limb] += wf_take_limb(x, n, limb, &any_remains);
    tally->seen = seen;
}

WF_INLINE void wf_tally_init(const wf_state *s, wf_limb_tally *tally) {
    double init = wf_init(s);
    if (WF_HAS_INIT)
        wf_tally_block(tally, &init, 1);
}

#ifdef WF_HAS_PARTIAL_SUM
WF_INLINE void wf_tally_partial_sum(const wf_state *s, wf_limb_tally *tally, int64_t i) {
    const wf_partial_sum sum = wf_load_partial_sum(s, i);
    for (int j = 0; j < WF_LIMBS; j++)
        tally->limbs[j] += sum.limbs[j];
    tally->seen |= sum.seen;
}
#endif

/* Gives the limbs of the tally, or of its negation. */
WF_OUTLINE void wf_carry(const wf_limb_tally *tally, bool negates, wf_limbs *sum) {
    wf_i128 carry = 0;
    for (int j = 0; j < WF_LIMBS; j++) {
        carry += negates ? -tally->limbs[j] : tally->limbs[j];
        sum->limbs[j] = j < WF_LIMBS - 1 ? (int64_t)carry & (((int64_t)1 << WF_LIMB_BITS) - 1) : (int64_t)carry;
        carry >>= WF_LIMB_BITS;
    }
    sum->seen = tally->seen;
}

enum {
    WF_FRACTION_BITS = WF_ITEM_BYTES == 4 ? 23 : 52,
    WF_TOP_EXPONENT = WF_ITEM_BYTES == 4 ? 255 : 2047,
    WF_LEAST_BIT = WF_ITEM_BYTES == 4 ? 1074 - 149 : 0 /* where the least wf_item lies among the limbs' bits */
};

/* The bits of the wf_item nearest to a sum that is not negative, ties to even. */
WF_INLINE uint64_t wf_nearest_bits(const wf_limbs *sum) {
    int top = WF_LIMBS - 1;
    while (top && !sum->limbs[top])
        top--;
    const int wanted = WF_LIMB_BITS * top + 63 - wf_leading_zeros64(sum->limbs[top]) - WF_FRACTION_BITS;
    const int last_kept = wanted > WF_LEAST_BIT ? wanted : WF_LEAST_BIT;
    uint64_t halves = 0, rest = 0; /* the sum in halves of the last kept bit, and whether anything lies below those */
    for (int j = top; j >= 0 && !rest; j--) {
        const uint64_t limb = sum->limbs[j];
        const int shift = WF_LIMB_BITS * j - (last_kept - 1);
        if (shift >= 0) {
            halves |= limb << shift;
        } else if (shift > -64) {
            halves |= limb >> -shift;
            rest = limb << (64 + shift);
        } else {
            rest = limb;
        }
    }
    const uint64_t rounded = (halves + (rest || halves & 2)) >> 1;
    /* The leading one, and any carry from rounding, add themselves to the exponent. */
    const uint64_t bits = ((uint64_t)(last_kept - WF_LEAST_BIT) << WF_FRACTION_BITS) + rounded;
    return bits >> WF_FRACTION_BITS < WF_TOP_EXPONENT ? bits : (uint64_t)WF_TOP_EXPONENT << WF_FRACTION_BITS;
}

/* `sum` is room to work in. */
WF_INLINE void wf_store_tally(const wf_state *s, const wf_limb_tally *tally, wf_limbs *sum) {
    wf_carry(tally, false, sum);
#ifdef WF_HAS_UNROUNDED
    wf_unrounded unrounded;
    memcpy(&unrounded, sum, sizeof unrounded);
    wf_store_unrounded(s, 0, unrounded);
#else
    const uint64_t infinities = sum->seen & (WF_SAW_INFINITY | WF_SAW_MINUS_INFINITY);
    bool negative = sum->limbs[WF_LIMBS - 1] < 0;
    if (negative)
        wf_carry(tally, true, sum);
    uint64_t bits = wf_nearest_bits(sum);
    negative |= !bits && sum->seen == WF_SAW_ITEM;
    if (infinities) {
        const bool is_nan = infinities == (WF_SAW_INFINITY | WF_SAW_MINUS_INFINITY);
        bits = (uint64_t)(2 * WF_TOP_EXPONENT + is_nan) << (WF_FRACTION_BITS - 1);
        negative = infinities == WF_SAW_MINUS_INFINITY;
    }
    bits |= (uint64_t)negative << (8 * WF_ITEM_BYTES - 1);
    wf_store(s, 0, WF_ITEM_BYTES == 4 ? (wf_item)wf_f32_from_bits((uint32_t)bits) : (wf_item)wf_f64_from_bits(bits));
#endif
}
