/* Arithmetic that must agree on every device. */
WF_INLINE float wf_bf16_to_f32(wf_bf16 x) {
    return wf_f32_from_bits((uint32_t)x.bits << 16);
}

#ifndef WF_HAS_BF16_ROUNDING
/* To nearest, ties to even. */
WF_INLINE wf_bf16 wf_f32_to_bf16(float x) {
    const uint32_t bits = wf_f32_bits(x);
    const wf_bf16 narrow = {(uint16_t)(x != x ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
    return narrow;
}
#endif

/* Truncates, and sets the last bit if that lost anything, so that a second rounding to 16 bits is still correct. */
WF_INLINE float wf_f64_to_odd_f32(double x) {
    const float near = (float)x;
    if (near == x || x != x)
        return near;
    return wf_f32_from_bits((wf_f32_bits(near) - (fabs(near) > fabs(x))) | 1);
}

/* As an int64_t, for any integer of up to 64 bits. */
#define WF_SATURATED(x) (WF_SAME_TYPE((x) + 0, uint64_t) && (int64_t)(x) < 0 ? INT64_MAX : (int64_t)(x))

/* NaN wins, and -0.0 is below +0.0, so these commute. */
#define WF_EXTREME(name, type, width, beats, tie)                                                     \
    WF_INLINE type name(type a, type b) {                                                             \
        const type either = wf_f##width##_from_bits(wf_f##width##_bits(a) tie wf_f##width##_bits(b)); \
        const type winner = ((a beats b) | (a != a)) ? a : b;                                         \
        return a == b ? either : winner;                                                              \
    }
#ifndef WF_HAS_F32_EXTREMES
WF_EXTREME(wf_minimum_f32, float, 32, <, |)
WF_EXTREME(wf_maximum_f32, float, 32, >, &)
#endif
WF_EXTREME(wf_minimum_f64, double, 64, <, |)
WF_EXTREME(wf_maximum_f64, double, 64, >, &)
