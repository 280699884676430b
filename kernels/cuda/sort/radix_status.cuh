/* How a tile learns where its bins go. It has a status word for each: a count, the step that wrote it, and whether it
 * includes all earlier tiles. The step tells stale words apart, so they are zeroed only once a sort. */
#pragma once
#include "kernels/cuda/sort/radix_launch.h"

enum { WF_STATUS_SHIFT = 8, WF_IS_PREFIX = 1 };
/* Tiles read at once. More shorten the first wave, but cost bandwidth, which wide keys lack. */
enum { WF_LOOK = WF_ITEM_BYTES < 8 ? 4 : 2 };

WF_INLINE uint32_t wf_stamp_of(int step) {
    return 2 * (step + 1);
}

WF_INLINE uint64_t wf_count_before(const uint64_t *status, uint32_t stamp) {
    for (uint64_t sum = 0;; wf_pause()) {
        uint64_t words[WF_LOOK];
        WF_UNROLL
        for (int k = 0; k < WF_LOOK; k++)
            words[k] = wf_peek_word(status - (k + 1) * WF_BINS);
        WF_UNROLL
        for (int k = 0; k < WF_LOOK; k++) {
            if ((uint8_t)(words[k] & ~WF_IS_PREFIX) != stamp)
                break;
            sum += words[k] >> WF_STATUS_SHIFT;
            status -= WF_BINS;
            if (words[k] & WF_IS_PREFIX)
                return sum;
        }
    }
}
