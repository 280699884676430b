/* What a histogram is on either device. One of the three files that follow defines the rule:
 *
 *     wf_ruler wf_make_ruler(s, channel, bins)                   what is worked out once
 *     void wf_place(s, ruler, channel, bins, samples, places, n) unless `ruler.is_odd`; `n` is a constant
 *     uint32_t wf_place_one(s, ruler, channel, bins, sample)     for any ruler
 *
 * A sample's place is its bin, or any greater number if it is dropped. */
typedef WF_SAMPLE wf_sample;
typedef WF_LIMIT wf_limit;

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
#define WF_LIMIT_READER(name)                                                          \
    WF_INLINE wf_limit wf_##name##_of(const wf_state *s, int64_t i, int channel) {     \
        const wf_##name all = wf_load_##name(s, i);                                    \
        return ((const wf_limit *)&all)[sizeof all == sizeof(wf_limit) ? 0 : channel]; \
    }
#if WF_HAS_EDGE
WF_LIMIT_READER(edge)
#else
WF_LIMIT_READER(lower)
WF_LIMIT_READER(upper)
#endif

/* False of a NaN, and between NaNs. */
WF_INLINE bool wf_is_between(wf_limit x, wf_limit lower, wf_limit upper) {
    return (x >= lower) & (WF_CLOSED ? x <= upper : x < upper);
}

WF_INLINE void wf_store_tallies(const wf_state *s, int64_t bin, const wf_tally *tallies) {
    wf_total total;
    memcpy(&total, tallies, sizeof total);
    wf_store_total(s, bin, total);
}
