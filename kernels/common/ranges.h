/* The ranges of a repeat or a copy, on both devices. */
#pragma once

typedef struct wf_range {
    int64_t from, to, length;
    int fault; /* its site */
} wf_range;

enum { WF_RANGE_IS_SOUND = -1 };

/* Of two that are not negative. It saturates, and is still associative. */
WF_INLINE int64_t wf_add_lengths(int64_t a, int64_t b) {
    const uint64_t sum = (uint64_t)a + (uint64_t)b;
    return sum >> 63 ? INT64_MAX : (int64_t)sum;
}

/* A range is empty if it is faulty: if its length is negative, or a copy's leaves the `source` items of the input or
 * the `room` of the output. A repeat's has no `to`. */
WF_INLINE wf_range wf_range_at(const wf_state *s, int64_t r, int64_t source, int64_t room) {
    const wf_length given = wf_load_length(s, r);
    wf_range range = {r, 0, WF_SATURATED(given), WF_RANGE_IS_SOUND};
#ifdef WF_HAS_FROM
    const uint64_t from = (uint64_t)wf_load_from(s, r), to = (uint64_t)wf_load_to(s, r), length = range.length;
    const bool leaves_in = from > (uint64_t)source || length > source - from;
    const bool leaves_out = to > (uint64_t)room || length > room - to;
    if (length && (leaves_in || leaves_out))
        range.fault = leaves_in ? WF_LEAVES_IN : WF_LEAVES_OUT;
    range.from = (int64_t)from;
    range.to = (int64_t)to;
#endif
    if (range.length < 0)
        range.fault = WF_IS_NEGATIVE;
    if (range.fault != WF_RANGE_IS_SOUND)
        range.length = 0;
    return range;
}

/* The same, noting any fault. */
WF_INLINE wf_range wf_checked_range_at(const wf_state *s, int64_t r, int64_t source, int64_t room) {
    const wf_range range = wf_range_at(s, r, source, room);
    wf_fault_if(range.fault != WF_RANGE_IS_SOUND, &s->faults, WF_FAULT_RANGE, range.fault, r);
    return range;
}

WF_INLINE void wf_report_total(const wf_state *s, int64_t total, int64_t length_of_out) {
#ifdef WF_HAS_NEEDED
    wf_check_room(&s->faults, WF_OUT_IS_SHORT, total, length_of_out);
    const int64_t most = INT64_MAX >> (63 - WF_TOTAL_BITS);
    wf_store_needed(s, 0, total < most ? total : most);
#endif
}
