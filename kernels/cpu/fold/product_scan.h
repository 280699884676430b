/* The blocks of tile.h for a built-in product of reals. A block is plain if its items are so near 1 that no product of
 * them can leave the normal numbers. Nearly all are, and then need no exponent and no test at each step. */
#pragma once
#include "kernels/cpu/block/views.h"

#if WF_MULTIPLIES_REALS
static_assert(63 * WF_BLOCK <= 1022, "a plain block's products must be normal");

/* Scans the block that a view shows from item `i`, if it is plain. Its halves go side by side, to hide the latency. */
WF_INLINE bool wf_scan_plainly(const wf_state *s, wf_view view, int64_t i, double *restrict products) {
    enum { HALF = WF_BLOCK / 2 };
    double factors[WF_BLOCK];
    int64_t is_plain = true;
    WF_VECTOR_LOOP
    for (int j = 0; j < WF_BLOCK; j++) {
        const wf_item x = wf_seen(s, view, i, j);
        factors[j] = x.mantissa;
        is_plain &= (fabs(x.mantissa) > 0x1p-63) & (fabs(x.mantissa) < 0x1p63) & !x.exponent;
    }
    if (!is_plain)
        return false;
    double low = products[0] = factors[0], high = factors[HALF];
    for (int j = 1; j < HALF; j++)
        products[j] = low *= factors[j];
    products[HALF] = low * high;
    for (int j = HALF + 1; j < WF_BLOCK; j++)
        products[j] = low * (high *= factors[j]);
    return true;
}

/* The results of a plain block after a product that has an exponent. Its mantissa is first brought near 1, so that only
 * the last of the powers can round. */
WF_OUTLINE void wf_scale_block(wf_item before, const double *restrict products, double *restrict results) {
    const wf_rescaled near_one = wf_rescale_reals(before.mantissa, 1);
    const wf_powers powers = wf_powers_making(before.exponent + near_one.shift);
    WF_VECTOR_LOOP
    for (int j = 0; j < WF_BLOCK; j++)
        results[j] = near_one.mantissa.re * products[j] * powers.first * powers.middle * powers.last;
}

/* Stores the results of a plain block. What is `before` it can mostly act as one number. Past the bound that is a zero
 * or an infinity, which neither mantissa can bring back into the range. */
WF_INLINE void wf_store_plainly(const wf_state *s, int64_t i, wf_out_pack *out, wf_item before,
                                const double *products) {
    enum { BOUND = 3 * 1075 };
    double scaled[WF_BLOCK], factor = 1;
    if (before.exponent && before.exponent > -BOUND && before.exponent < BOUND) {
        wf_scale_block(before, products, scaled);
        products = scaled;
    } else {
        factor = wf_unscaled_f64(before.mantissa, before.exponent);
    }
    WF_INDEPENDENT
    WF_VECTOR_LOOP
    for (int j = 0; j < WF_BLOCK; j++) {
        const wf_item result = {factor * products[j], 0};
        wf_store_packed(s, i + j, out, j, result);
    }
}
#endif
