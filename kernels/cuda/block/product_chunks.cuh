/* The chunks of a built-in product of f32. No product of four leaves the range of an f64, so only such groups are
 * joined with a test and an exponent. */
#pragma once
#include "kernels/cuda/block/chunks.cuh"

#if WF_MULTIPLIES_REALS && WF_FACTORS_ARE_F32 && WF_CHUNK_ITEMS % 4 == 0
#define WF_GROUPS_FACTORS
enum { WF_GROUP_FACTORS = 4 };

/* Leaves in `products` that of the group up to each item. */
WF_INLINE wf_item wf_multiply_group(const wf_state *s, const wf_staged *group, double *products) {
    products[0] = wf_staged_item(s, group[0]).mantissa;
    WF_UNROLL
    for (int j = 1; j < WF_GROUP_FACTORS; j++)
        products[j] = products[j - 1] * wf_staged_item(s, group[j]).mantissa;
    return {products[WF_GROUP_FACTORS - 1], 0};
}

WF_INLINE wf_item wf_multiply_chunk(const wf_state *s, wf_item total, const wf_chunk &chunk) {
    double products[WF_GROUP_FACTORS];
    WF_UNROLL
    for (int k = 0; k < WF_CHUNK_ITEMS; k += WF_GROUP_FACTORS)
        total = wf_combine(s, total, wf_multiply_group(s, chunk.items + k, products));
    return total;
}

/* A prefix as one number. Past the bound, no group can bring it back into the range of an f32. */
WF_INLINE double wf_bounded_prefix(wf_item prefix) {
    enum { BOUND = 900 };
    const int shift = wf_shift_of(prefix.mantissa);
    const int64_t power = prefix.exponent + shift;
    return prefix.mantissa * wf_power_of_two(-shift) *
           wf_power_of_two(power < -BOUND  ? -BOUND
                           : power > BOUND ? BOUND
                                           : (int)power);
}

WF_INLINE void wf_scan_product_chunk(const wf_state *s, wf_item *prefix, wf_chunk *chunk) {
    WF_UNROLL
    for (int k = 0; k < WF_CHUNK_ITEMS; k += WF_GROUP_FACTORS) {
        double products[1 + WF_GROUP_FACTORS] = {1};
        const double before = wf_bounded_prefix(*prefix);
        *prefix = wf_combine(s, *prefix, wf_multiply_group(s, chunk->items + k, products + 1));
        WF_UNROLL
        for (int j = 0; j < WF_GROUP_FACTORS; j++)
            chunk->items[k + j] = wf_staged_result(s, (wf_item{before * products[j + !WF_EXCLUSIVE], 0}));
    }
}
#endif
