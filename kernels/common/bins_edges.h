/* Bins between given edges. The searches of all the samples halve in step, so their loads overlap, and they stay among
 * the bins whatever the edges are. */
#pragma once
#include "kernels/common/bins.h"

#if WF_HAS_EDGE
typedef struct wf_ruler {
    wf_limit lower, upper;
    bool is_odd; /* never */
} wf_ruler;

WF_INLINE wf_ruler wf_make_ruler(const wf_state *s, int channel, uint32_t bins) {
    const wf_ruler ruler = {wf_edge_of(s, 0, channel), wf_edge_of(s, bins, channel), false};
    return ruler;
}

/* Checks the edges of the bins `first`, `first + step` and so on. A NaN is in no order. */
WF_INLINE void wf_check_edges(const wf_state *s, uint32_t bins, uint32_t first, uint32_t step) {
    for (uint32_t bin = first; bin < bins; bin += step) {
        bool ascends = true;
        for (int c = 0; c < WF_RULERS; c++)
            ascends &= wf_edge_of(s, bin, c) <= wf_edge_of(s, bin + 1, c);
        wf_fault_if(!ascends, &s->faults, WF_FAULT_BINS, WF_IN_EDGES, bin + 1);
    }
}

WF_INLINE void wf_place(const wf_state *s, wf_ruler ruler, int channel, uint32_t bins, const wf_sample *samples,
                        uint32_t *places, int n) {
    WF_EACH(k, n) {
        places[k] = 0;
    }
    for (uint32_t left = bins; left > 1; left -= left / 2) {
        WF_EACH(k, n) {
            const bool reaches = wf_edge_of(s, places[k] + left / 2, channel) <= wf_floor_of(samples[k]).value;
            places[k] += left / 2 & -(uint32_t)reaches;
        }
    }
    WF_EACH(k, n) {
        places[k] = wf_is_between(samples[k], ruler.lower, ruler.upper) ? places[k] : bins;
    }
}

WF_INLINE uint32_t wf_place_one(const wf_state *s, wf_ruler ruler, int channel, uint32_t bins, wf_sample x) {
    uint32_t place;
    wf_place(s, ruler, channel, bins, &x, &place, 1);
    return place;
}
#else
WF_INLINE void wf_check_edges(const wf_state *s, uint32_t bins, uint32_t first, uint32_t step) {}
#endif
