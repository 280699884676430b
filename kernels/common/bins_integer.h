/* Even bins for integers: floor((x - lower) * bins / width), exactly.
 *
 * From the least sample in range, that is the whole part of start + distance * slope. The two are rounded up to
 * fractions of two words, so the sum is too large by less than 2^-word. True sums are multiples of 1 / width, so the
 * whole part is right for any width up to 2^word. Wider ranges take a division for each sample. */
#pragma once
#include "kernels/common/bins.h"

#if !WF_HAS_EDGE && !WF_REAL_LIMITS
#if WF_SAMPLE_BYTES == 8
typedef uint64_t wf_digit;
typedef wf_u128 wf_two_digits;
#else
typedef uint32_t wf_digit;
typedef uint64_t wf_two_digits;
#endif
enum { WF_WORD_BITS = 8 * sizeof(wf_digit) };

typedef struct wf_fixed {
    wf_digit low, high; /* of the fraction */
    uint32_t whole;
} wf_fixed;

typedef struct wf_ruler {
    wf_fixed start, slope;
    wf_digit first, span; /* the least sample in range, and the distance to the greatest */
    uint32_t last_bin;
    bool is_odd; /* the range is too wide */
} wf_ruler;

WF_INLINE double wf_roughly(wf_u128 x) {
    return (double)(uint64_t)(x >> 64) * 0x1p64 + (double)(uint64_t)x;
}

/* For a quotient below 2^32; leaves the remainder. An estimate just under it is far cheaper than dividing 128 bits. */
WF_INLINE uint32_t wf_divide(wf_u128 *x, wf_u128 by, double inverse) {
    const uint32_t under = (uint32_t)(wf_roughly(*x) * inverse);
    *x -= under * by;
    const bool one_more = *x >= by;
    *x -= one_more ? by : 0;
    return under + one_more;
}

WF_INLINE double wf_inverse_from_below(wf_u128 x) {
    return (1 - 0x1p-40) / wf_roughly(x);
}

WF_OUTLINE wf_fixed wf_divide_up(wf_u128 x, wf_u128 by) {
    const double inverse = wf_inverse_from_below(by);
    const uint32_t whole = wf_divide(&x, by, inverse);
    wf_two_digits fraction = 0;
    for (int bits = 0; bits < 2 * WF_WORD_BITS; bits += 32) {
        x <<= 32;
        fraction = fraction << 32 | wf_divide(&x, by, inverse);
    }
    fraction += x != 0; /* never carries where the result is used */
    const wf_fixed quotient = {(wf_digit)fraction, (wf_digit)(fraction >> WF_WORD_BITS), whole};
    return quotient;
}

WF_INLINE wf_ruler wf_make_ruler(const wf_state *s, int channel, uint32_t bins) {
    const wf_i128 values = (wf_i128)1 << 8 * WF_SAMPLE_BYTES, furthest = (wf_i128)1 << 64;
    const wf_i128 least = (wf_sample)-1 < 0 ? -values / 2 : 0, greatest = least + values - 1;
    const wf_i128 lower = wf_lower_of(s, 0, channel), upper = wf_upper_of(s, 0, channel);
    wf_ruler ruler = {{0, 0, bins}, {0, 0, 0}, 0, 0, bins, false}; /* drops all */
    const bool has_no_bins = lower >= upper || lower < -furthest || upper > furthest;
    wf_fault_if(has_no_bins, &s->faults, WF_FAULT_BINS, WF_IN_BOUNDS, 0);
    const wf_i128 last_in_bins = WF_CLOSED ? upper : upper - 1;
    if (has_no_bins || lower > greatest || last_in_bins < least)
        return ruler;
    const wf_i128 first = lower > least ? lower : least, last = upper > greatest ? greatest : last_in_bins;
    const wf_u128 width = (wf_u128)(upper - lower);
    ruler.start.whole = 0;
    if (first > lower)
        ruler.start = wf_divide_up((wf_u128)(first - lower) * bins, width);
    ruler.slope = wf_divide_up(bins, width);
    ruler.first = (wf_digit)first;
    ruler.span = (wf_digit)(last - first);
    ruler.last_bin = bins - 1;
    ruler.is_odd = width > (wf_u128)1 << WF_WORD_BITS;
    return ruler;
}

WF_INLINE uint32_t wf_place_by_division(const wf_state *s, int channel, uint32_t bins, wf_sample x) {
    const wf_i128 lower = wf_lower_of(s, 0, channel), upper = wf_upper_of(s, 0, channel);
    if (!wf_is_between(x, lower, upper))
        return bins;
    const wf_u128 width = (wf_u128)(upper - lower);
    wf_u128 scaled = (wf_u128)(x - lower) * bins;
    return wf_at_most(wf_divide(&scaled, width, wf_inverse_from_below(width)), bins - 1);
}

WF_INLINE void wf_place(const wf_state *s, wf_ruler ruler, int channel, uint32_t bins, const wf_sample *samples,
                        uint32_t *places, int n) {
    WF_EACH(k, n) {
        const wf_digit distance = (wf_digit)samples[k] - ruler.first;
        const wf_two_digits low = (wf_two_digits)distance * ruler.slope.low + ruler.start.low;
        const wf_two_digits high =
            (wf_two_digits)distance * ruler.slope.high + ruler.start.high + (low >> WF_WORD_BITS);
        const uint32_t bin =
            (uint32_t)distance * ruler.slope.whole + ruler.start.whole + (uint32_t)(high >> WF_WORD_BITS);
        places[k] = distance > ruler.span ? bins : WF_CLOSED ? wf_at_most(bin, ruler.last_bin) : bin;
    }
}

WF_INLINE uint32_t wf_place_one(const wf_state *s, wf_ruler ruler, int channel, uint32_t bins, wf_sample x) {
    uint32_t place;
    wf_place(s, ruler, channel, bins, &x, &place, 1);
    return ruler.is_odd ? wf_place_by_division(s, channel, bins, x) : place;
}
#endif
