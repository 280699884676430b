/* Where segments lie, on both devices. */
#pragma once

typedef struct wf_segment {
    int64_t begin, length;
} wf_segment;

/* For offsets that do not run forwards within the items. */
WF_INLINE void wf_note_unsound(const wf_state *s, int64_t r, wf_begin given_begin, wf_end given_end) {
    const int64_t begin = WF_SATURATED(given_begin), end = WF_SATURATED(given_end);
    const uint32_t site = begin < 0 || end < 0 ? WF_IS_NEGATIVE : end < begin ? WF_FALLS : WF_LEAVES_IN;
    wf_fault_if(end > begin || s->faults.offsets_must_rise, &s->faults, WF_FAULT_SEGMENT, site, r);
}

/* Segment r among `count` items, from its offsets. It is empty unless those are sound. */
WF_INLINE wf_segment wf_segment_between(const wf_state *s, int64_t r, wf_begin begin, wf_end end, int64_t count) {
#ifdef __cplusplus
    if (sizeof(wf_begin) <= 4 && sizeof(wf_end) <= 4) { /* the same in 32 bits, which is a GPU's width */
        const uint32_t most = count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
        const bool is_sound = begin >= 0 && end >= 0 && (uint32_t)begin <= (uint32_t)end && (uint32_t)end <= most;
        if (WF_RARELY(!is_sound))
            wf_note_unsound(s, r, begin, end);
        const uint32_t low = is_sound ? begin : 0, high = is_sound ? end : 0;
        return {WF_MIRRORED ? count - high : low, high - low};
    }
#endif
    uint64_t low = (uint64_t)begin, high = (uint64_t)end;
    if (WF_RAGGED && __builtin_expect(high > (uint64_t)count || low > high, false)) {
        wf_note_unsound(s, r, begin, end);
        low = high = 0;
    }
    const wf_segment segment = {(int64_t)(WF_MIRRORED ? count - high : low), (int64_t)(high - low)};
    return segment;
}

WF_INLINE wf_segment wf_segment_at(const wf_state *s, int64_t r, int64_t count) {
    return wf_segment_between(s, r, wf_load_begin(s, r), wf_load_end(s, r), count);
}

#if defined(WF_VALUE_BYTES) && WF_VALUE_BYTES && !WF_HAS_OTHER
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
WF_INLINE wf_item wf_reduced(const wf_state *s, int64_t r, int64_t begin, int64_t step, bool has_items, wf_item total) {
    /* A position is -1 if every item was skipped. */
#define WF_COUNT_FROM_BEGIN(position) (position) = has_items && (position) >= 0 ? ((position)-begin) / step : -1;
#ifdef WF_POSITION_IN
    WF_COUNT_FROM_BEGIN(WF_POSITION_IN(total))
#elif defined(WF_AGGREGATED_POSITIONS)
    WF_AGGREGATED_POSITIONS(WF_COUNT_FROM_BEGIN, total)
#endif
    if (!has_items)
        return wf_init(s, r);
    return WF_HAS_INIT ? wf_combine(s, wf_init(s, r), total) : total;
}

WF_INLINE void wf_store_reduced(const wf_state *s, int64_t r, int64_t begin, int64_t step, bool has_items,
                                wf_item total) {
    wf_store(s, r, wf_reduced(s, r, begin, step, has_items, total));
}
#endif
