#pragma once
#include "kernels/common/filing.h"
#ifdef WF_HAS_FROM
#include "kernels/common/ranges.h"
#else
#include "kernels/common/segments.h"
#endif

/* What a call writes of its output for segment or range r: nothing, if that is faulty. */
WF_INLINE wf_interval wf_written_interval(wf_intervals all, int64_t r) {
    const wf_state *s = (const wf_state *)all.state;
#ifdef WF_HAS_FROM
    const wf_range range = wf_range_at(s, r, all.items, all.room);
    const int64_t begin = range.to, length = range.length;
#else
    const wf_segment segment = wf_segment_at(s, r, all.items);
    const int64_t length = segment.length, begin = WF_MIRRORED ? all.items - segment.begin - length : segment.begin;
#endif
    const wf_interval interval = {begin, begin + length};
    return interval;
}
