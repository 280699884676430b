/* A windowed run gives one long segment to a flat engine. Its count is the segment's length, and the segment's
 * wf_window lies just before its state; see kernels/cpu/block/window.h. */
#pragma once
#include "engines/engine.h"

#include "kernels/cpu/block/segment_calls.h"

static inline const wf_window *wfi_window_of(const wfi_run *windowed) {
    return (const wf_window *)windowed->state - 1;
}

/* Where the run's items begin; 0 for a flat run, and while scratch is measured. */
static inline int64_t wfi_origin_of(const wfi_run *run) {
    return run->job->segmenting.segments && run->state ? wfi_window_of(run)->begin : 0;
}
