/* The ranges of a repeat or a copy, on both devices. */
typedef struct wf_range {
    int64_t from, to, length;
} wf_range;

/* Of two that are not negative. It saturates, and is still associative. */
WF_INLINE int64_t wf_add_lengths(int64_t a, int64_t b) {
    const uint64_t sum = (uint64_t)a + (uint64_t)b;
    return sum >> 63 ? INT64_MAX : (int64_t)sum;
}

/* A copy's range is cut to the `source` items of the input and the `room` of the output. A repeat's has no `to`. */
WF_INLINE wf_range wf_range_at(const wf_state *s, int64_t r, int64_t source, int64_t room) {
    const wf_length given = wf_load_length(s, r);
    const uint64_t length = (uint64_t)given & (0 - (uint64_t)(given > 0));
    wf_range range = {r, 0, WF_SATURATED(length)};
#ifdef WF_HAS_FROM
    const wf_from given_from = wf_load_from(s, r);
    const wf_to given_to = wf_load_to(s, r);
    const int64_t from = WF_SATURATED(given_from), to = WF_SATURATED(given_to), lower = from < to ? from : to;
    const uint64_t skipped = lower < 0 ? 0 - (uint64_t)lower : 0;
    range.from = (int64_t)(from + skipped);
    range.to = (int64_t)(to + skipped);
    range.length = 0;
    if (skipped <= length && (uint64_t)range.from < (uint64_t)source && (uint64_t)range.to < (uint64_t)room) {
        const uint64_t fits = source - range.from < room - range.to ? source - range.from : room - range.to;
        range.length = (int64_t)(length - skipped < fits ? length - skipped : fits);
    }
#endif
    return range;
}

WF_INLINE void wf_report_total(const wf_state *s, int64_t total) {
#ifdef WF_HAS_NEEDED
    const int64_t most = INT64_MAX >> (63 - WF_MODE);
    wf_store_needed(s, 0, total < most ? total : most);
#endif
}
