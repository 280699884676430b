/* The steps of a long segment, and where each leaves it. A step is a pass by one place, or a copy. */
#pragma once
#include "kernels/cuda/sort/long_segments.cuh"

WF_INLINE bool wf_makes_buckets(const wf_findings &findings) {
    return WF_HAS_BUCKETS && findings.loose_places;
}

WF_INLINE uint32_t wf_passed_places(const wf_findings &findings) {
    return (uint32_t)findings.varying >> findings.loose_places << findings.loose_places;
}

/* The buffer that the segment may start in, or -1. */
WF_INLINE int wf_buffer_at_first(const wf_radix_launch &launch, const wf_long_segment &segment) {
    return segment.source == WF_SOURCE ? launch.source_buffer : segment.source;
}

/* Steps write to the two buffers in turn, and the last to the sink. If the first would write over the source, a copy at
 * the end moves each to the other buffer. A copy alone may write over it. Never fewer where more places vary. */
WF_INLINE int wf_steps_of(const wf_radix_launch &launch, const wf_long_segment &segment, const wf_findings &findings) {
    if (WF_HAS_MAGNITUDES && (findings.magnitudes_stop || launch.by_magnitudes))
        return findings.magnitudes_stop && launch.by_magnitudes;
    const int places = wf_popcount(wf_passed_places(findings));
    if (!places)
        return !launch.is_sink[segment.source] && !launch.survey_copies;
    return places + (!wf_makes_buckets(findings) && (places - 1) % 2 == wf_buffer_at_first(launch, segment));
}

/* Buckets end in a buffer. Where that is free to choose, it is the one that a pass for every place would have reached,
 * so that buckets too long for a block never add a step. */
WF_INLINE int wf_stop_after(const wf_radix_launch &launch, const wf_long_segment &segment, const wf_findings &findings,
                            int step) {
    if (WF_HAS_MAGNITUDES && findings.magnitudes_stop)
        return (int)findings.magnitudes_stop - 1;
    if (!wf_makes_buckets(findings))
        return wf_stop_before(wf_steps_of(launch, segment, findings) - 1 - step);
    const int at_first = wf_buffer_at_first(launch, segment);
    return ((at_first < 0 ? wf_popcount(findings.varying) : at_first) + 1 + step) % 2;
}
