/* Even bins for reals. Edge b is b * step + lower, with each operation rounded to f64, as numpy.linspace gives it. A
 * sample belongs to the last bin whose edge it reaches, so one comparison with the nearest edge decides. Samples of f32
 * are first placed in f32, and compared only if one of them lands too near an edge to be sure. */
#if !WF_HAS_EDGE && WF_REAL_LIMITS
typedef struct wf_ruler {
    double lower, upper, step, scale, last_bin;
    /* The estimate x * slope + start goes from 0, half a bin below `lower`, to 1, half a bin past `upper`. It is sure
     * up to `reach` bins from the middle of one. */
    float slope, start, steps, reach;
    bool crowded; /* rounding moves the edges by so much of a bin that the nearest cannot be computed */
} wf_ruler;

WF_INLINE wf_ruler wf_make_ruler(const wf_state *s, int channel, uint32_t bins) {
    const double lower = wf_lower_of(s, 0, channel), upper = wf_upper_of(s, 0, channel), width = upper - lower;
    wf_ruler ruler = {NAN, NAN, 0, 0, 0, 0, 0, 0, -1, false}; /* drops all */
    if (!(width > 0 && width <= DBL_MAX))
        return ruler;
    ruler.lower = lower;
    ruler.upper = upper;
    ruler.step = width / bins;
    ruler.scale = bins / width;
    ruler.last_bin = bins - 1;
    ruler.crowded = ruler.step <= fmax(fabs(lower), fabs(upper)) * 0x1p-48 || ruler.step < 0x1p-1000;
    const double steps = bins + 1, slope = ruler.scale / steps, start = 0.5 / steps - lower * slope;
    /* Five roundings to f32, three of which grow with `start`, and one more of each kind to spare. */
    const double error = steps * 0x1p-24 * (6 + 4 * fabs(start));
    if (WF_SAMPLE_BYTES == 4 && error < 0.25 && slope > 0x1p-100 && slope < 0x1p100) {
        ruler.slope = (float)slope;
        ruler.start = (float)start;
        ruler.steps = (float)steps;
        ruler.reach = (float)(0.5 - error);
    }
    return ruler;
}

/* Either rounding will do. */
WF_INLINE float wf_multiply_add(float a, float b, float c) {
#if defined(__cplusplus) || defined(__FP_FAST_FMAF)
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

/* Between 0 and 1, and 0 for a NaN. Each form is the one that its device has instructions for. */
WF_INLINE float wf_saturate(float x) {
#ifdef __cplusplus
    return fminf(fmaxf(x, 0), 1);
#else
    x = x > 0 ? x : 0;
    return x < 1 ? x : 1;
#endif
}

/* Whether all are sure. */
WF_INLINE bool wf_estimate(wf_ruler ruler, const wf_sample *samples, uint32_t *places, int n) {
    const float shift = 0x1p23F; /* leaves the nearest whole number in the low bits */
    int unsure = 0;
    WF_EACH(k, n) {
        const float part = wf_saturate(wf_multiply_add((float)samples[k], ruler.slope, ruler.start));
        const float shifted = wf_multiply_add(part, ruler.steps, shift);
        unsure |= fabsf(wf_multiply_add(part, ruler.steps, shift - shifted)) > ruler.reach;
        places[k] = wf_f32_bits(shifted) - wf_f32_bits(shift) - 1;
    }
    return !unsure;
}

WF_OUTLINE uint32_t wf_place_by_halving(double lower, double step, uint32_t bins, double x) {
    uint32_t bin = 0;
    for (; bins > 1; bins -= bins / 2)
        bin += (bin + bins / 2) * step + lower <= x ? bins / 2 : 0;
    return bin;
}

WF_INLINE void wf_place(const wf_state *s, wf_ruler ruler, int channel, uint32_t bins, const wf_sample *samples,
                        uint32_t *places, int n) {
    if (WF_SAMPLE_BYTES == 4 && __builtin_expect(wf_estimate(ruler, samples, places, n), true))
        return;
    if (__builtin_expect(ruler.crowded, false)) {
        WF_EACH(k, n) {
            const bool inside = wf_is_between(samples[k], ruler.lower, ruler.upper);
            places[k] = inside ? wf_place_by_halving(ruler.lower, ruler.step, bins, samples[k]) : bins;
        }
        return;
    }
    WF_EACH(k, n) {
        const double x = samples[k], shift = 0x1p52, position = (x - ruler.lower) * ruler.scale;
        const double shifted = (position < ruler.last_bin ? position : ruler.last_bin) + shift;
        const uint32_t bin = (uint32_t)wf_f64_bits(shifted) - (x < (shifted - shift) * ruler.step + ruler.lower);
        places[k] = wf_is_between(x, ruler.lower, ruler.upper) ? bin : bins;
    }
}
#endif
