/* Segments as units of work. */
#pragma once
#include "kernels/common/segments.h"
#include "kernels/cpu/block/segment_calls.h"

WF_INLINE wf_window wf_window_on(const wf_state *s, const wf_layout *layout, int64_t r) {
    const wf_segment segment = wf_segment_at(s, r, layout->count);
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
