/* Converts rows of f16 by F16C, which compilers do not use for a loop. */
#pragma once

#ifdef __F16C__
typedef short wf_eight_halves __attribute__((vector_size(16)));
typedef float wf_eight_floats __attribute__((vector_size(32)));

WF_INLINE void wf_widen_eight(const wf_f16 *halves, float *floats) {
    wf_eight_halves given;
    memcpy(&given, halves, sizeof given);
    const wf_eight_floats wide = __builtin_ia32_vcvtph2ps256(given);
    memcpy(floats, &wide, sizeof wide);
}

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
#define WF_CONVERT_ROW(name, from_type, to_type, eight, one)                                    \
    WF_OUTLINE void name(const from_type *restrict from, int64_t n, to_type *restrict to) {     \
        _Pragma("GCC unroll 4") for (int64_t j = 0; j < n - 8; j += 8) eight(from + j, to + j); \
        if (n >= 8)                                                                             \
            eight(from + n - 8, to + n - 8);                                                    \
        WF_VECTOR_LOOP for (int64_t j = 0; n < 8 && j < n; j++) to[j] = one(from[j]);           \
    }
WF_CONVERT_ROW(wf_widen_halves, wf_f16, float, wf_widen_eight, wf_f16_to_f32)
WF_CONVERT_ROW(wf_narrow_floats, float, wf_f16, wf_narrow_eight, wf_f32_to_f16)
#endif
