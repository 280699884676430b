/* How a tile learns where its bins go. It has a status word for each: a count, the pass that wrote it, and whether it
 * includes all earlier tiles. The pass tells stale words apart, so they are zeroed only once a sort. */
#pragma once
#include "kernels/cuda/sort/sort_launch.h"

enum { WF_STATUS_SHIFT = 8, WF_IS_PREFIX = 1 };
/* Tiles read at once. More shorten the first wave, but cost bandwidth, which wide keys lack. */
enum { WF_LOOK = WF_ITEM_BYTES < 8 ? 4 : 2 };

WF_INLINE uint64_t *wf_own_status(const wf_radix_launch &launch, uint32_t tile) {
    return launch.status + (size_t)tile * WF_BINS + wf_thread();
}

WF_INLINE uint32_t wf_pass_tag(const wf_radix_launch &launch) {
    return 2 * (launch.pass + 1);
}

WF_INLINE uint64_t wf_count_before(const uint64_t *status, uint32_t tag) {
    for (uint64_t sum = 0;; wf_pause()) {
        uint64_t words[WF_LOOK];
        WF_UNROLL
        for (int k = 0; k < WF_LOOK; k++)
            words[k] = wf_peek_word(status - (k + 1) * WF_BINS);
        WF_UNROLL
        for (int k = 0; k < WF_LOOK; k++) {
            if ((uint8_t)(words[k] & ~WF_IS_PREFIX) != tag)
                break;
            sum += words[k] >> WF_STATUS_SHIFT;
            status -= WF_BINS;
            if (words[k] & WF_IS_PREFIX)
                return sum;
        }
    }
}
