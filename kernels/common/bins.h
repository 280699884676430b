/* What a histogram is on either device. The rule comes from ruler.h:
 *
 *     wf_ruler wf_make_ruler(s, channel, bins)                   what is worked out once
 *     void wf_place(s, ruler, channel, bins, samples, places, n) unless `ruler.is_odd`; `n` is a constant
 *     uint32_t wf_place_one(s, ruler, channel, bins, sample)     for any ruler
 *
 * A sample's place is its bin, or any greater number if it is dropped. */
#pragma once

typedef WF_SAMPLE wf_sample;
typedef WF_LIMIT wf_given_limit; /* a bound or an edge as it is read */
#if WF_F32_EDGES
typedef float wf_limit; /* and as samples are compared with it */
#else
typedef wf_given_limit wf_limit;
#endif

#if WF_REAL_TALLY
typedef double wf_tally;
#else
typedef uint64_t wf_tally;
#endif

#ifdef __cplusplus
#define WF_EACH(k, n) \
    WF_UNROLL         \
    for (int k = 0; k < (n); k++)
#else
#define WF_EACH(k, n) WF_VECTOR_LOOP for (int k = 0; k < (n); k++)
#endif

enum { WF_BYTE_VALUES = 256 };

WF_INLINE uint32_t wf_at_most(uint32_t x, uint32_t most) {
    return x < most ? x : most;
}

WF_INLINE wf_sample wf_sample_of(wf_item item, int channel) {
    return ((const wf_sample *)&item)[channel];
}

/* Defines wf_NAME_of(s, i, channel). A single number serves every channel. */
#define WF_LIMIT_READER(name)                                                                      \
    WF_INLINE wf_given_limit wf_##name##_of(const wf_state *s, int64_t i, int channel) {           \
        const wf_##name all = wf_load_##name(s, i);                                                \
        return ((const wf_given_limit *)&all)[sizeof all == sizeof(wf_given_limit) ? 0 : channel]; \
    }
#if WF_HAS_EDGE
WF_LIMIT_READER(edge)
#else
WF_LIMIT_READER(lower)
WF_LIMIT_READER(upper)
#endif

/* Neither f64 nor an integer of 64 bits holds the other. A sample is then rounded down to the type of the limits, and
 * so reaches the same ones as before. */
typedef struct wf_floor {
    wf_limit value;
    bool exists, is_exact;
} wf_floor;

WF_INLINE wf_floor wf_floor_of(wf_sample x) {
#if WF_REAL_LIMITS && !WF_REAL_SAMPLES && WF_SAMPLE_BYTES == 8
    const double high = ((wf_sample)-1 < 0 ? (double)(int32_t)(x >> 32) : (double)(uint32_t)(x >> 32)) * 0x1p32;
    const double low = (uint32_t)x, near = high + low, excess = low - (near - high); /* exactly x - near */
    const uint64_t down = near < 0 ? 1 : UINT64_MAX;
    const wf_floor below = {wf_f64_from_bits(wf_f64_bits(near) + (excess < 0 ? down : 0)), true, excess == 0};
#elif !WF_REAL_LIMITS && WF_REAL_SAMPLES
    const wf_sample half = sizeof(wf_limit) == 8 ? 0x1p63F : 0x1p127F;
    const wf_sample whole = WF_SAMPLE_BYTES == 4 ? floorf((float)x) : (wf_sample)floor(x);
    const bool fits = (wf_limit)-1 < 0 ? (whole >= -half) & (whole < half) : (whole >= 0) & (whole / 2 < half);
    const wf_floor below = {(wf_limit)(fits ? whole : 0), fits, whole == x};
#else
    const wf_floor below = {(wf_limit)x, true, true};
#endif
    return below;
}

/* False of a NaN, and between NaNs. */
WF_INLINE bool wf_is_between(wf_sample x, wf_limit lower, wf_limit upper) {
    const wf_floor below = wf_floor_of(x);
    const bool may_equal = WF_CLOSED && below.is_exact;
    return below.exists & (below.value >= lower) & (may_equal ? below.value <= upper : below.value < upper);
}

WF_INLINE void wf_store_tallies(const wf_state *s, int64_t bin, const wf_tally *tallies) {
    wf_total total;
    memcpy(&total, tallies, sizeof total);
    wf_store_total(s, bin, total);
}
