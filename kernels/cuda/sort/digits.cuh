/* The bits that a sort in the built-in order goes by. */
#pragma once
#include "kernels/cuda/block/grid.cuh"
#include "kernels/cuda/sort/radix_launch.h"

enum { WF_IMAGE_WORDS = sizeof(wf_image) / 4, WF_PLACES = WF_IMAGE_BITS / WF_DIGIT_BITS };

/* The key's image, or the range of it that the caller chose. */
WF_INLINE wf_image wf_bits_of(wf_bit_choice choice, const wf_item &key) {
    if (!WF_HAS_BITS)
        return wf_image_of(key);
    return choice.width ? wf_image_of(key) >> choice.begin & ~(wf_image)0 >> (32 * WF_IMAGE_WORDS - choice.width) : 0;
}

/* For bits that are not all 0. */
WF_INLINE int wf_leading_zeros(wf_image bits) {
    int zeros = 0;
    WF_UNROLL
    for (int word = 0; word < WF_IMAGE_WORDS; word++) {
        const uint32_t part = (uint32_t)(bits >> 32 * word);
        zeros = part ? 32 * (WF_IMAGE_WORDS - 1 - word) + wf_leading_zeros32(part) : zeros;
    }
    return zeros;
}

/* Of integers. In descending order, the image of -1 follows it. */
WF_INLINE wf_image wf_zero_bits(void) {
    return wf_image_of(wf_item{});
}

/* Of a whole warp. */
WF_INLINE wf_image wf_greatest_bits(wf_image bits) {
    wf_image greatest = 0;
    bool is_tied = true;
    WF_UNROLL
    for (int word = WF_IMAGE_WORDS - 1; word >= 0; word--) {
        const uint32_t own = is_tied ? (uint32_t)(bits >> 32 * word) : 0, best = wf_warp_max(own);
        is_tied &= own == best;
        greatest |= (wf_image)best << 32 * word;
    }
    return greatest;
}

/* The 32 bits from the highest of `span` down. */
WF_INLINE uint32_t wf_head_of(wf_image bits, int zeros_of_span) {
    return (uint32_t)(bits << zeros_of_span >> 32 * (WF_IMAGE_WORDS - 1));
}

/* For a block of any size: the sum of `own` over the earlier threads. `totals` has a word for each warp. */
WF_INLINE uint32_t wf_sum_before_thread(uint32_t own, uint32_t *totals) {
    const uint32_t through = wf_warp_sum_through(own);
    const int warp = wf_thread() / 32;
    if (wf_lane() == 31)
        totals[warp] = through;
    wf_sync_block();
    return through - own + wf_warp_sum(wf_lane() < warp ? totals[wf_lane()] : 0);
}
