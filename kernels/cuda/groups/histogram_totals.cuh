/* What the blocks of a histogram count in, and how they add that to the totals. */
#pragma once
#include "kernels/common/bins.h"
#include "kernels/cuda/groups/histogram_launch.h"

#if WF_HAS_WEIGHT
typedef wf_tally wf_counter;
#else
typedef uint32_t wf_counter;
#endif
enum { WF_WEIGHED = sizeof(wf_counter) == 8 };
static_assert(sizeof(wf_ruler) <= WF_RULER_BYTES, "layout");

WF_INLINE void wf_add_to(uint32_t *counter, uint32_t amount) {
    wf_atomic_add_u32(counter, amount);
}

WF_INLINE void wf_add_to(uint64_t *counter, uint64_t amount) {
    wf_atomic_add_u64(counter, amount);
}

WF_INLINE void wf_add_to(double *counter, double amount) {
    wf_atomic_add_f64(counter, amount);
}

/* For any number as the bin. */
WF_INLINE void wf_add_total(const wf_histogram_launch &launch, uint32_t bin, int channel, wf_tally amount) {
    const int64_t at = (int64_t)bin * WF_CHANNELS + channel;
    if (bin >= launch.bins || amount == 0)
        return;
    if (WF_REAL_TALLY || launch.total_bytes == sizeof(wf_tally))
        wf_add_to((wf_tally *)launch.totals + at, amount);
    else
        wf_add_to((uint32_t *)launch.totals + at, (uint32_t)amount);
}
