/* Even bins for reals. Edge b is b * step + lower, with each operation rounded to f64, as numpy.linspace gives it. A
 * sample belongs to the last bin whose edge it reaches, so one comparison with the nearest edge decides.
 *
 * Most GPUs are slow in f64, so they first place samples of f32 in f32, and compare only if one lands too near an edge
 * to be sure. A CPU gains nothing by that. */
#if !WF_HAS_EDGE && WF_REAL_LIMITS
#if defined(__cplusplus) && WF_SAMPLE_BYTES == 4
#define WF_ESTIMATES 1
#else
#define WF_ESTIMATES 0
#endif

typedef struct wf_ruler {
    double lower, upper, step, scale;
    /* The estimate x * slope + start goes from 0, half a bin below `lower`, to 1, half a bin past `upper`. It is sure
     * up to `reach` bins from the middle of one. */
    float slope, start, steps, reach;
    bool is_odd; /* rounding moves the edges by so much of a bin that the nearest cannot be computed */
} wf_ruler;

WF_INLINE wf_ruler wf_make_ruler(const wf_state *s, int channel, uint32_t bins) {
    const double lower = wf_lower_of(s, 0, channel), upper = wf_upper_of(s, 0, channel), width = upper - lower;
    wf_ruler ruler = {NAN, NAN, 0, 0, 0, 0, 0, -1, false}; /* drops all */
    if (!(width > 0 && width <= DBL_MAX))
        return ruler;
    ruler.lower = lower;
    ruler.upper = upper;
    ruler.step = width / bins;
    ruler.scale = bins / width;
    ruler.is_odd = ruler.step <= fmax(fabs(lower), fabs(upper)) * 0x1p-48 || ruler.step < 0x1p-1000;
    const double steps = bins + 1, slope = ruler.scale / steps, start = 0.5 / steps - lower * slope;
    /* Rounding to f32 costs at most 3 + 2 * |start| units. Twice that also covers the rounding of the edges. */
    const double error = steps * 0x1p-24 * (6 + 4 * fabs(start));
    if (error < 0.25 && slope > 0x1p-100 && slope < 0x1p100 && WF_ESTIMATES) {
        ruler.slope = (float)slope;
        ruler.start = (float)start;
        ruler.steps = (float)steps;
        ruler.reach = (float)(0.5 - error);
    }
    return ruler;
}

/* Whether all are sure. */
WF_INLINE bool wf_estimate(wf_ruler ruler, const wf_sample *samples, uint32_t *places, int n) {
    const float shift = 0x1p23F; /* leaves the nearest whole number in the low bits */
    bool unsure = false;
    WF_EACH(k, n) {
        const float part = fminf(fmaxf(fmaf((float)samples[k], ruler.slope, ruler.start), 0), 1); /* NaN gives 0 */
        const float shifted = fmaf(part, ruler.steps, shift);
        unsure |= fabsf(fmaf(part, ruler.steps, shift - shifted)) > ruler.reach;
        places[k] = wf_f32_bits(shifted) - wf_f32_bits(shift) - 1;
    }
    return !unsure;
}

WF_INLINE uint32_t wf_place_by_nearest_edge(wf_ruler ruler, uint32_t bins, double x) {
    const double shift = 0x1p52;
#if defined(__cplusplus) || defined(__FP_FAST_FMA) /* either rounding finds an edge that will do */
    const double shifted = fma(x - ruler.lower, ruler.scale, shift);
#else
    const double shifted = (x - ruler.lower) * ruler.scale + shift;
#endif
    const uint32_t bin = (uint32_t)wf_f64_bits(shifted) - (x < (shifted - shift) * ruler.step + ruler.lower);
    return wf_is_between(x, ruler.lower, ruler.upper) ? wf_at_most(bin, bins - 1) : bins;
}

WF_INLINE void wf_place(const wf_state *s, wf_ruler ruler, int channel, uint32_t bins, const wf_sample *samples,
                        uint32_t *places, int n) {
    if (WF_ESTIMATES && __builtin_expect(wf_estimate(ruler, samples, places, n), true))
        return;
    WF_EACH(k, n) {
        places[k] = wf_place_by_nearest_edge(ruler, bins, samples[k]);
    }
}

WF_INLINE uint32_t wf_place_one(const wf_state *s, wf_ruler ruler, int channel, uint32_t bins, double x) {
    if (!ruler.is_odd)
        return wf_place_by_nearest_edge(ruler, bins, x);
    uint32_t bin = 0;
    for (uint32_t left = bins; left > 1; left -= left / 2) {
        const uint32_t middle = bin + left / 2;
        bin = middle * ruler.step + ruler.lower <= x ? middle : bin;
    }
    return wf_is_between(x, ruler.lower, ruler.upper) ? bin : bins;
}
#endif
