/* Products that carry a power of two apart, as mantissa * 2^exponent. A mantissa is any f64 or c128, and is left alone
 * while products of it are normal numbers. So nearly every step is a plain multiplication, and rounds as one. An item
 * moves the exponent by less than 2^11, so 64 bits hold that of 2^48 items. */
typedef struct wf_rescaled {
    wf_c128 mantissa;
    int shift;
} wf_rescaled;

WF_INLINE int wf_biased_exponent(double x) {
    return (int)(wf_f64_bits(x) >> 52) & 0x7FF;
}

/* For a power from -1022 to 1023. */
WF_INLINE double wf_power_of_two(int power) {
    return wf_f64_from_bits((uint64_t)(power + 1023) << 52);
}

WF_INLINE int wf_within_normals(int64_t power) {
    return power < -1022 ? -1022 : power > 1022 ? 1022 : (int)power;
}

/* The power of two that takes a finite number to between 2^-52 and 4. Any other stays as it is under all. */
WF_INLINE int wf_shift_of(double x) {
    return wf_within_normals(wf_biased_exponent(x) - 1023);
}

/* Whether 2^least <= |x| < infinity. */
WF_INLINE bool wf_is_finite_from_power(double x, int least) {
    const uint32_t unsigned_top = 2 * (uint32_t)(wf_f64_bits(x) >> 32); /* the exponent, from bit 21 up */
    return unsigned_top - ((uint32_t)(least + 1023) << 21) < (uint32_t)(1024 - least) << 21;
}

WF_OUTLINE wf_rescaled wf_rescale_reals(double a, double b) {
    const int first = wf_shift_of(a), second = wf_shift_of(b);
    const wf_rescaled y = {{(a * wf_power_of_two(-first)) * (b * wf_power_of_two(-second)), 0}, first + second};
    return y;
}

WF_INLINE double wf_scaled_product_f64(double a, double b, int64_t *exponent) {
    const double plain = a * b;
    if (__builtin_expect(wf_is_finite_from_power(plain, -1022), true))
        return plain;
    const wf_rescaled y = wf_rescale_reals(a, b);
    *exponent += y.shift;
    return y.mantissa.re;
}

WF_INLINE wf_c128 wf_complex_product(wf_c128 a, wf_c128 b) {
    const wf_c128 y = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    return y;
}

WF_INLINE wf_rescaled wf_rescale_complex(wf_c128 x) {
    const int shift = wf_shift_of(fabs(x.re) < fabs(x.im) ? x.im : x.re);
    const wf_rescaled y = {{x.re * wf_power_of_two(-shift), x.im * wf_power_of_two(-shift)}, shift};
    return y;
}

WF_OUTLINE wf_rescaled wf_rescale_complexes(wf_c128 a, wf_c128 b) {
    const wf_rescaled first = wf_rescale_complex(a), second = wf_rescale_complex(b);
    const wf_rescaled y = {wf_complex_product(first.mantissa, second.mantissa), first.shift + second.shift};
    return y;
}

/* Above the bound, a term that underflows is less than a rounding of the larger part. */
WF_INLINE wf_c128 wf_scaled_product_c128(wf_c128 a, wf_c128 b, int64_t *exponent) {
    const wf_c128 plain = wf_complex_product(a, b);
    if (__builtin_expect(wf_is_finite_from_power(fabs(plain.re) + fabs(plain.im), -960), true))
        return plain;
    const wf_rescaled y = wf_rescale_complexes(a, b);
    *exponent += y.shift;
    return y.mantissa;
}

/* Three factors take any mantissa past either end of the range. The nearest to 1 goes first, so only the last rounds.
 */
typedef struct wf_powers {
    double first, middle, last;
} wf_powers;

WF_INLINE wf_powers wf_powers_making(int64_t exponent) {
    const int last = wf_within_normals(exponent), middle = wf_within_normals(exponent - last);
    const int first = wf_within_normals(exponent - last - middle);
    const wf_powers powers = {wf_power_of_two(first), wf_power_of_two(middle), wf_power_of_two(last)};
    return powers;
}

WF_OUTLINE double wf_times_power(double mantissa, int64_t exponent) {
    if (exponent < -2200 && isfinite(mantissa)) /* the tail of many a scan, and CPUs are slow to underflow */
        return mantissa * 0;
    const wf_powers powers = wf_powers_making(exponent);
    return mantissa * powers.first * powers.middle * powers.last;
}

WF_INLINE double wf_unscaled_f64(double mantissa, int64_t exponent) {
    return __builtin_expect(exponent != 0, false) ? wf_times_power(mantissa, exponent) : mantissa;
}

WF_INLINE wf_c128 wf_unscaled_c128(wf_c128 mantissa, int64_t exponent) {
    const wf_c128 y = {wf_unscaled_f64(mantissa.re, exponent), wf_unscaled_f64(mantissa.im, exponent)};
    return y;
}
