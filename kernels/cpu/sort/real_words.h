/* AVX2 has a minimum and a maximum for doubles, but none for words of 64 bits. Words that share their two highest bits
 * can stand as doubles that sort alike. Those are positive and normal, so the floating-point mode does not matter. */
#pragma once
#include "kernels/cpu/sort/word_vectors.h"

typedef double wf_real_vector __attribute__((vector_size(32)));

#define WF_LOWER_BITS ((1L << 62) - 1)

/* Added to such words, it gives the bits of their doubles. */
WF_INLINE wf_word wf_bias_of(wf_word word) {
    return (1L << 61) - (word & ~WF_LOWER_BITS);
}

WF_INLINE void wf_order_reals(wf_word_vector *a, wf_word_vector *b) {
    const wf_real_vector first = (wf_real_vector)*a, second = (wf_real_vector)*b;
    *a = (wf_word_vector)__builtin_ia32_minpd256(first, second);
    *b = (wf_word_vector)__builtin_ia32_maxpd256(first, second);
}

/* Reverses each `2 * width` lanes, for a width of 1 or 2. */
WF_INLINE wf_word_vector wf_mirrored_reals(wf_word_vector reals, int width) {
    return (wf_word_vector)(width == 1 ? __builtin_ia32_vpermilpd256((wf_real_vector)reals, 0x5)
                                       : __builtin_ia32_permdf256((wf_real_vector)reals, 0x1B));
}

/* In each `2 * width` lanes, the lower half of `a` and the upper half of `b`. */
WF_INLINE wf_word_vector wf_blended_reals(wf_word_vector a, wf_word_vector b, int width) {
    return (wf_word_vector)(width == 1 ? __builtin_ia32_blendpd256((wf_real_vector)a, (wf_real_vector)b, 0xA)
                                       : __builtin_ia32_blendpd256((wf_real_vector)a, (wf_real_vector)b, 0xC));
}

/* Lane `column` of each of four rows. */
WF_INLINE wf_word_vector wf_column_of(const wf_word_vector *rows, int column) {
    wf_word_vector upper, lower;
    if (column % 2) {
        __asm__("vunpckhpd %2, %1, %0" : "=x"(upper) : "x"(rows[0]), "x"(rows[1]));
        __asm__("vunpckhpd %2, %1, %0" : "=x"(lower) : "x"(rows[2]), "x"(rows[3]));
    } else {
        __asm__("vunpcklpd %2, %1, %0" : "=x"(upper) : "x"(rows[0]), "x"(rows[1]));
        __asm__("vunpcklpd %2, %1, %0" : "=x"(lower) : "x"(rows[2]), "x"(rows[3]));
    }
    return (wf_word_vector)(column / 2
                                ? __builtin_ia32_vperm2f128_pd256((wf_real_vector)upper, (wf_real_vector)lower, 0x31)
                                : __builtin_ia32_vperm2f128_pd256((wf_real_vector)upper, (wf_real_vector)lower, 0x20));
}

/* Orders each lane of `top` with its mirror image in `bottom`, so that the lesser is in the lower column. */
WF_INLINE void wf_order_mirrored_reals(wf_word_vector *top, wf_word_vector *bottom, int width) {
    wf_word_vector lesser = *top, greater = wf_mirrored_reals(*bottom, width);
    wf_order_reals(&lesser, &greater);
    *bottom = wf_mirrored_reals(wf_blended_reals(greater, lesser, width), width);
    *top = wf_blended_reals(lesser, greater, width);
}
