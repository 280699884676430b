/* The image of a key is an unsigned number that sorts as the key does. Both zeros have one image, and every NaN has
 * the greatest. The CPU uses only integer instructions, so that no rounding or denormal mode can matter; the GPU has no
 * such modes, and few integer units. */
#define WF_REAL_IMAGE(name, word, sign, infinity)                                           \
    WF_INLINE word name(word bits) {                                                        \
        const word magnitude = bits & ((sign)-1), ones = (sign) | ((sign)-1);               \
        return magnitude > (infinity) ? ones : bits > (sign) ? bits ^ ones : bits | (sign); \
    }
WF_REAL_IMAGE(wf_image_of_f16_bits, uint32_t, 0x8000U, 0x7c00U)
WF_REAL_IMAGE(wf_image_of_bf16_bits, uint32_t, 0x8000U, 0x7f80U)
WF_REAL_IMAGE(wf_image_of_f32_bits, uint32_t, 0x80000000U, 0x7f800000U)
WF_REAL_IMAGE(wf_image_of_f64_bits, uint64_t, 0x8000000000000000UL, 0x7ff0000000000000UL)

WF_INLINE uint32_t wf_image_of_f16(wf_f16 x) {
    return wf_image_of_f16_bits(x.bits);
}

WF_INLINE uint32_t wf_image_of_bf16(wf_bf16 x) {
    return wf_image_of_bf16_bits(x.bits);
}

WF_INLINE uint32_t wf_image_of_f32(float x) {
#ifdef WF_HAS_CANONICAL_F32
    const uint32_t bits = wf_canonical_f32_bits(x);
    return bits ^ ((uint32_t)((int32_t)bits >> 31) | 0x80000000U);
#else
    return wf_image_of_f32_bits(wf_f32_bits(x));
#endif
}

WF_INLINE uint64_t wf_image_of_f64(double x) {
#ifdef __cplusplus
    const uint32_t negative = x < 0 ? ~0U : 0, nan = x != x ? ~0U : 0;
    const uint32_t high = (((uint32_t)(wf_f64_bits(x) >> 32) | 0x80000000U) ^ negative) | nan;
    return (uint64_t)high << 32 | (((uint32_t)wf_f64_bits(x) ^ negative) | nan);
#else
    return wf_image_of_f64_bits(wf_f64_bits(x));
#endif
}

/* By the real part, then the imaginary. As in NumPy, a number with a NaN in either comes after all without. */
#define WF_COMPLEX_IMAGE(name, type, image, part, part_image)                       \
    WF_INLINE image name(type x) {                                                  \
        const part re = part_image(x.re), im = part_image(x.im), nan = ~(part)0;    \
        const bool late = im == nan && re != nan;                                   \
        return (image)(late ? nan - 1 : re) << 8 * sizeof(part) | (late ? re : im); \
    }
WF_COMPLEX_IMAGE(wf_image_of_c64, wf_c64, uint64_t, uint32_t, wf_image_of_f32)
WF_COMPLEX_IMAGE(wf_image_of_c128, wf_c128, wf_u128, uint64_t, wf_image_of_f64)
