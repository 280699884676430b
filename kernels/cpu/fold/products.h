/* The leaf of fold.h for a built-in product of reals. A batch is first multiplied without a test at each step, which
 * compilers vectorise, and item by item only if that left the normal numbers. */
#pragma once
#include "kernels/cpu/block/arrays.h"
#include "kernels/cpu/block/combine.h"
#include "kernels/cpu/block/views.h"

#if WF_MULTIPLIES_REALS
enum { WF_FACTOR_LANES = 16, WF_FACTORS = 32 * WF_FACTOR_LANES };
/* In a round, each lane takes WF_UNWATCHED items. No product of four f32 leaves the range of an f64. */
enum { WF_UNWATCHED = WF_FACTORS_ARE_F32 ? 4 : 1, WF_ROUND = WF_UNWATCHED * WF_FACTOR_LANES };

/* Multiplies whole rounds as plain numbers, and says whether all products stayed normal. */
WF_INLINE bool wf_multiply_plainly(const wf_state *s, wf_view view, int64_t begin, int64_t n, wf_item *total) {
    double products[WF_FACTOR_LANES], least[WF_FACTOR_LANES];
    int64_t exponent = 0;
    for (int lane = 0; lane < WF_FACTOR_LANES; lane++)
        products[lane] = least[lane] = 1;
    for (int64_t j = 0; j < n; j += WF_ROUND) {
#pragma GCC unroll 4
        for (int lane = 0; lane < WF_FACTOR_LANES; lane++) {
            double factor = 1;
#pragma GCC unroll 4
            for (int k = 0; k < WF_ROUND; k += WF_FACTOR_LANES) {
                const wf_item x = wf_seen(s, view, begin, j + k + lane);
                factor *= x.mantissa;
                exponent += x.exponent;
            }
            const double size = fabs(products[lane] *= factor);
            least[lane] = size < least[lane] ? size : least[lane];
        }
    }
    /* The lanes give up their exponents, after which their product cannot leave the range. */
    int64_t abnormal = 0;
    WF_VECTOR_LOOP
    for (int lane = 0; lane < WF_FACTOR_LANES; lane++) {
        const uint64_t bits = wf_f64_bits(products[lane]), field = bits & (uint64_t)0x7FF << 52;
        abnormal |= (least[lane] < 0x1p-1022) | !(fabs(products[lane]) < INFINITY);
        exponent += (int64_t)(field >> 52) - 1023;
        products[lane] = wf_f64_from_bits((bits ^ field) | wf_f64_bits(1));
    }
#pragma GCC unroll 4
    for (int half = WF_FACTOR_LANES / 2; half; half /= 2)
        for (int lane = 0; lane < half; lane++)
            products[lane] *= products[lane + half];
    *total = (wf_item){products[0], exponent};
    return !abnormal;
}

WF_OUTLINE wf_item wf_fold_leaf(wf_state_pointer s, int64_t begin, int64_t n) {
    wf_copies copies;
    wf_item total = {1, 0}, own;
    for (int64_t i = begin, end = begin + n; i < end;) {
        const int64_t whole = wf_least(end - i, WF_FACTORS) / WF_ROUND * WF_ROUND;
        if (whole > WF_FACTOR_LANES && wf_multiply_plainly(s, wf_view_of(s, i, whole, &copies, 0), i, whole, &own)) {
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
