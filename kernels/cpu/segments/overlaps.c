#include "kernels/common/filing.h"
#include "kernels/common/intervals.h"

/* The host looks for overlaps itself. This gives it the last of some intervals, or one that ends below 0 if they are
 * not in order. */
WF_OUTLINE wf_interval wf_last_in_order(wf_intervals all, int64_t first, int64_t last) {
    wf_interval own = {0, 0};
    for (int64_t r = first; r <= last; r++) {
        const int64_t reached = own.end;
        own = wf_written_interval(all, r);
        if (r > first && own.begin < reached)
            return (wf_interval){0, -1};
    }
    return own;
}

static wf_interval wf_read_interval(wf_intervals all, int64_t r) {
    return wf_last_in_order(all, r, r);
}

WF_ENTRY const struct {
    wf_interval_reader *read;
    __typeof__(wf_last_in_order) *last_in_order;
} wf_interval_kernel = {wf_read_interval, wf_last_in_order};
