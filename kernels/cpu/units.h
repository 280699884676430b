/* Segments as units of work. */

/* As wf_segment_at. Offsets seldom need cutting, and a predicted branch is cheaper than four clamps. */
WF_INLINE wf_segment wf_sound_segment(const wf_state *s, int64_t r, int64_t count) {
    const wf_begin begin = wf_load_begin(s, r);
    const wf_end end = wf_load_end(s, r);
    if (__builtin_expect(!WF_RAGGED || ((uint64_t)end <= (uint64_t)count && (uint64_t)begin <= (uint64_t)end), 1))
        return (wf_segment){WF_MIRRORED ? count - (int64_t)end : (int64_t)begin, (int64_t)end - (int64_t)begin};
    return wf_segment_between(begin, end, count);
}

WF_INLINE wf_window wf_window_on(const wf_state *s, const wf_layout *layout, int64_t r) {
    const wf_segment segment = wf_sound_segment(s, r, layout->count);
    return (wf_window){r, segment.begin, segment.length, layout->k ? r * layout->k : segment.begin};
}

static wf_window wf_locate(const void *s, const wf_layout *layout, int64_t r) {
    return wf_window_on(s, layout, r);
}

/* Whether this thread goes on to a segment, whose cost then comes out of the budget. */
WF_INLINE bool wf_takes_on(wf_layout *left, int64_t length) {
    const bool takes = left->budget > 0 && length <= left->longest;
    left->budget -= length + left->k + WF_SEGMENT_COST;
    return takes;
}

#define WF_UNIT_CALLS .state_bytes = sizeof(wf_state), .locate = wf_locate
