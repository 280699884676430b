/* Converts rows of f16 by F16C, which compilers do not use for a loop. */
#pragma once
#include "kernels/cpu/block/arrays.h"

#ifdef __F16C__
typedef short wf_eight_halves __attribute__((vector_size(16)));
typedef float wf_eight_floats __attribute__((vector_size(32)));

WF_INLINE void wf_widen_eight(const wf_f16 *halves, float *floats) {
    wf_eight_halves given;
    memcpy(&given, halves, sizeof given);
    const wf_eight_floats wide = __builtin_ia32_vcvtph2ps256(given);
    memcpy(floats, &wide, sizeof wide);
}

WF_INLINE float wf_widen_one(wf_f16 half) {
    return __builtin_ia32_vcvtph2ps((wf_eight_halves){(short)half.bits})[0];
}

#ifdef __AVX2__
WF_INLINE void wf_widen_eight_bf16(const wf_bf16 *halves, float *floats) {
    typedef unsigned words __attribute__((vector_size(32)));
    wf_eight_halves given;
    memcpy(&given, halves, sizeof given);
#ifdef __clang__
    const words wide = __builtin_convertvector(given, words) << 16;
#else
    const words wide = (words)__builtin_ia32_pmovzxwd256(given) << 16;
#endif
    memcpy(floats, &wide, sizeof wide);
}
#endif

/* As wf_f32_to_f16. */
WF_INLINE void wf_narrow_eight(const float *floats, wf_f16 *halves) {
    typedef unsigned words __attribute__((vector_size(32)));
    wf_eight_floats x;
    memcpy(&x, floats, sizeof x);
    const words nan = (words)(x != x);
    const wf_eight_halves narrow = __builtin_ia32_vcvtps2ph256((wf_eight_floats)(((words)x & ~nan) | nan >> 1), 0);
    memcpy(halves, &narrow, sizeof narrow);
}

/* The last eight overlap those before. */
#define WF_CONVERT_ROW(name, from_type, to_type, eight, one)                                         \
    WF_OUTLINE void name(const from_type *restrict from, int64_t n, to_type *restrict to) {          \
        int64_t j = 0;                                                                               \
        for (; j + 32 <= n; j += 32) {                                                               \
            __builtin_prefetch((const char *)(from + j) + WF_PREFETCH_BYTES);                        \
            _Pragma("GCC unroll 4") for (int k = 0; k < 32; k += 8) eight(from + j + k, to + j + k); \
        }                                                                                            \
        for (; n >= 8 && j < n; j += 8)                                                              \
            eight(from + wf_least(j, n - 8), to + wf_least(j, n - 8));                               \
        WF_VECTOR_LOOP for (; j < n; j++) to[j] = one(from[j]);                                      \
    }
WF_CONVERT_ROW(wf_widen_halves, wf_f16, float, wf_widen_eight, wf_f16_to_f32)
WF_CONVERT_ROW(wf_narrow_floats, float, wf_f16, wf_narrow_eight, wf_f32_to_f16)
#endif
