/* Where segments lie, on both devices. */
typedef struct wf_segment {
    int64_t begin, length;
} wf_segment;

/* The part of a segment that lies among `count` items. */
WF_INLINE wf_segment wf_segment_between(wf_begin given_begin, wf_end given_end, int64_t count) {
    int64_t begin = WF_SATURATED(given_begin), end = WF_SATURATED(given_end);
    if (sizeof(wf_begin) <= 4 && sizeof(wf_end) <= 4) { /* the same in 32 bits, which is a GPU's width */
        const uint32_t most = count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
        uint32_t low = given_begin > 0 ? (uint32_t)given_begin : 0, high = given_end > 0 ? (uint32_t)given_end : 0;
        low = low < most ? low : most;
        high = high < most ? high : most;
        high = high > low ? high : low;
        const wf_segment narrow = {WF_MIRRORED ? count - high : low, high - low};
        return narrow;
    }
    if (WF_RAGGED) {
        begin = begin < 0 ? 0 : begin < count ? begin : count;
        end = end < begin ? begin : end < count ? end : count;
    }
    const wf_segment segment = {WF_MIRRORED ? count - end : begin, end - begin};
    return segment;
}

WF_INLINE wf_segment wf_segment_at(const wf_state *s, int64_t r, int64_t count) {
    return wf_segment_between(wf_load_begin(s, r), wf_load_end(s, r), count);
}

#if defined(WF_VALUE_BYTES) && WF_VALUE_BYTES
/* The value of item i, which lies in the segment from `begin`. Narrow positions wrap, and so still come out right. */
WF_INLINE wf_value wf_load_value_from(const wf_state *s, int64_t i, int64_t begin) {
    wf_value value = wf_load_value(s, i);
#ifdef WF_POSITION_IN
    WF_POSITION_IN(value) -= begin;
#endif
    return value;
}
#endif

#ifdef WF_HAS_INIT
/* The result of segment r, whose items lie `step` apart from `begin`. `total` is their fold, if there are any. */
WF_INLINE void wf_store_reduced(const wf_state *s, int64_t r, int64_t begin, int64_t step, bool has_items,
                                wf_item total) {
#ifdef WF_POSITION_IN
    WF_POSITION_IN(total) = has_items ? (WF_POSITION_IN(total) - begin) / step : 0;
#endif
    if (!has_items)
        total = wf_init(s, r);
    else if (WF_HAS_INIT)
        total = wf_combine(s, wf_init(s, r), total);
    wf_store(s, r, total);
}
#endif
