/* Even bins for reals. Edge b is b * step + lower, as numpy.linspace gives it: each operation is rounded to wf_step,
 * and the edge to wf_limit. A sample belongs to the last bin whose edge it reaches, so one comparison with the nearest
 * edge decides.
 *
 * A GPU first places samples of f32 by a cheaper estimate, and compares only if one lands too near an edge to be sure.
 * A CPU gains nothing by that. */
#pragma once
#include "kernels/common/bins.h"

#if !WF_HAS_EDGE && WF_REAL_LIMITS
#if defined(__cplusplus) && WF_SAMPLE_BYTES == 4
#define WF_ESTIMATES 1
#else
#define WF_ESTIMATES 0
#endif

#if WF_F32_STEPS
typedef float wf_step;
#else
typedef double wf_step;
#endif

typedef struct wf_ruler {
    wf_step origin, step;
    wf_limit lower, upper, scale;
    /* The estimate x * slope + start goes from 0, half a bin below `lower`, to 1, half a bin past `upper`. It is sure
     * up to `reach` bins from the middle of one. */
    float slope, start, steps, reach;
    uint32_t doubt; /* the most bins by which rounding moves a sample against the edges */
    bool is_odd;    /* that is so much of a bin that the nearest edge cannot be computed */
} wf_ruler;

WF_INLINE double wf_rounding_in_bins(double largest, double step, uint32_t bins) {
    const double unit = WF_F32_EDGES ? 0x1p-24 : 0x1p-53, extreme = WF_F32_EDGES ? 0x1p90 : 0x1p1000;
    return step > 1 / extreme && step < extreme ? fmin(unit * (2 * (largest / step) + 8.0 * bins), bins) : bins;
}

WF_INLINE wf_ruler wf_make_ruler(const wf_state *s, int channel, uint32_t bins) {
    const wf_step lower = (wf_step)wf_lower_of(s, 0, channel), upper = (wf_step)wf_upper_of(s, 0, channel);
    const wf_step width = upper - lower;
    const double largest = fmax(fabs(lower), fabs(upper));
    wf_ruler ruler = {0, 0, NAN, NAN, 0, 0, 0, 0, -1, 0, false}; /* drops all */
    if (!(width > 0 && width <= DBL_MAX && (wf_limit)largest <= DBL_MAX)) {
        wf_fault(&s->faults, WF_FAULT_BINS, WF_IN_BOUNDS, 0);
        return ruler;
    }
    ruler.origin = lower;
    ruler.step = width / (wf_step)bins;
    ruler.lower = (wf_limit)lower;
    ruler.upper = (wf_limit)upper;
    const double scale = bins / (double)width, rounding = wf_rounding_in_bins(largest, ruler.step, bins);
    ruler.scale = (wf_limit)scale;
    ruler.doubt = (uint32_t)rounding + 2;
    ruler.is_odd = rounding >= 0.5;
    const double steps = bins + 1, slope = scale / steps, start = 0.5 / steps - lower * slope;
    /* Rounding to f32 costs the estimate at most 3 + 2 * |start| units, an edge 2 + |start|, and its steps 4 more. */
    const double error = steps * 0x1p-24 * (6 + 4 * WF_F32_STEPS + 4 * fabs(start));
    if (error < 0.25 && slope > 0x1p-100 && slope < 0x1p100 && WF_ESTIMATES) {
        ruler.slope = (float)slope;
        ruler.start = (float)start;
        ruler.steps = (float)steps;
        ruler.reach = (float)(0.5 - error);
    }
    return ruler;
}

WF_INLINE wf_limit wf_even_edge(wf_ruler ruler, wf_step b) {
    return (wf_limit)(b * ruler.step + ruler.origin);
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

/* Adding `shift` leaves the nearest whole number in the low bits. Fused or not, it finds an edge that will do. */
WF_INLINE uint32_t wf_place_by_nearest_edge(wf_ruler ruler, uint32_t bins, wf_sample sample) {
    const wf_limit x = wf_floor_of(sample).value, shift = WF_F32_EDGES ? 0x1p23F : 0x1p52F;
#if !defined(__cplusplus) && !defined(__FP_FAST_FMA)
    const wf_limit shifted = (x - ruler.lower) * ruler.scale + shift;
#elif WF_F32_EDGES
    const wf_limit shifted = fmaf(x - ruler.lower, ruler.scale, shift);
#else
    const wf_limit shifted = fma(x - ruler.lower, ruler.scale, shift);
#endif
    const uint32_t nearest =
        WF_F32_EDGES ? wf_f32_bits((float)shifted) - wf_f32_bits((float)shift) : (uint32_t)wf_f64_bits(shifted);
    const uint32_t bin = nearest - (x < wf_even_edge(ruler, shifted - shift));
    return wf_is_between(sample, ruler.lower, ruler.upper) ? wf_at_most(bin, bins - 1) : bins;
}

WF_INLINE void wf_place(const wf_state *s, wf_ruler ruler, int channel, uint32_t bins, const wf_sample *samples,
                        uint32_t *places, int n) {
    if (WF_ESTIMATES && __builtin_expect(wf_estimate(ruler, samples, places, n), true))
        return;
    WF_EACH(k, n) {
        places[k] = wf_place_by_nearest_edge(ruler, bins, samples[k]);
    }
}

WF_INLINE uint32_t wf_place_one(const wf_state *s, wf_ruler ruler, int channel, uint32_t bins, wf_sample sample) {
    if (!ruler.is_odd)
        return wf_place_by_nearest_edge(ruler, bins, sample);
    const wf_limit x = wf_floor_of(sample).value;
    const uint32_t near = (uint32_t)fmin(fmax((x - ruler.lower) * ruler.scale, 0), bins - 1);
    uint32_t bin = near - wf_at_most(near, ruler.doubt);
    for (uint32_t left = wf_at_most(near + ruler.doubt, bins) - bin; left > 1; left -= left / 2) {
        const uint32_t middle = bin + left / 2;
        bin = wf_even_edge(ruler, (wf_step)middle) <= x ? middle : bin;
    }
    return wf_is_between(sample, ruler.lower, ruler.upper) ? bin : bins;
}
#endif
