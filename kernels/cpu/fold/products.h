/* The leaf of fold.h for a built-in product of reals. A batch is first multiplied without a test at each step, which
 * compilers vectorise, and item by item only if that left the normal numbers. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"

#if WF_MULTIPLIES_REALS
enum { WF_FACTOR_LANES = 16, WF_FACTORS = 32 * WF_FACTOR_LANES };

/* Multiplies whole rounds of lanes as plain numbers, and says whether all products stayed normal. */
WF_INLINE bool wf_multiply_plainly(const wf_state *s, int64_t begin, int64_t n, wf_item *total, bool dense) {
    double products[WF_FACTOR_LANES], least[WF_FACTOR_LANES];
    int64_t exponent = 0;
    for (int lane = 0; lane < WF_FACTOR_LANES; lane++)
        products[lane] = least[lane] = 1;
    for (int64_t i = begin; i < begin + n; i += WF_FACTOR_LANES) {
        WF_VECTOR_LOOP
        for (int lane = 0; lane < WF_FACTOR_LANES; lane++) {
            const wf_item x = wf_load_either(s, i + lane, dense);
            const double size = fabs(products[lane] *= x.mantissa);
            least[lane] = size < least[lane] ? size : least[lane];
            exponent += x.exponent;
        }
    }
    *total = (wf_item){1, exponent};
    WF_VECTOR_LOOP
    for (int lane = 0; lane < WF_FACTOR_LANES; lane++) {
        if (least[lane] < 0x1p-1022 || !isfinite(products[lane]))
            return false;
        *total = wf_join(s, *total, (wf_item){products[lane], 0});
    }
    return true;
}

WF_OUTLINE wf_item wf_fold_leaf(wf_state_pointer s, int64_t begin, int64_t n) {
    wf_item total = {1, 0}, own;
    for (int64_t i = begin, end = begin + n; i < end;) {
        const int64_t whole = wf_least(end - i, WF_FACTORS) / WF_FACTOR_LANES * WF_FACTOR_LANES;
        if (whole > WF_FACTOR_LANES && (wf_in_is_dense(s) ? wf_multiply_plainly(s, i, whole, &own, true)
                                                          : wf_multiply_plainly(s, i, whole, &own, false))) {
            total = wf_join(s, total, own);
            i += whole;
            continue;
        }
        for (const int64_t stop = wf_least(i + WF_FACTORS, end); i < stop; i++)
            total = wf_join(s, total, wf_load(s, i));
    }
    return total;
}
#endif
