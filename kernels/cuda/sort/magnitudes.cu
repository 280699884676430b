/* Integers that are mostly small vary in every place all the same, if a few are huge or some are negative. One pass
 * then parts them by their sign and their number of digits, and each part is a segment with only the places that it
 * needs. */
#include "kernels/cuda/block/visit.cuh"
#include "kernels/cuda/sort/radix_pass.cu"

#if WF_IN_PART(0) && WF_HAS_MAGNITUDES
struct wf_magnitude : wf_digit {
    uint32_t of(const wf_item &key) const {
        const wf_image bits = wf_image_of(key), middle = wf_zero_bits() + (wf_zero_bits() & 1);
        /* For unsigned keys in descending order, the middle has wrapped to 0. */
        const bool is_below = bits <= middle - 1 && wf_zero_bits();
        const int digits =
            (63 - wf_leading_zeros64((is_below ? middle - 1 - bits : bits - middle) | 1)) / WF_DIGIT_BITS;
        return is_below ? WF_PLACES - 1 - digits : WF_PLACES + digits;
    }
};

/* Their starts follow those of the last place. */
WF_KERNEL(wf_count_magnitudes, WF_SURVEY_THREADS, 2, wf_radix_launch) {
    uint32_t *counters = (uint32_t *)wf_shared_memory();
    wf_await_earlier_launch();
    wf_admit_next_launch();
    if (!launch.segments.findings->magnitudes_stop)
        return;
    wf_zero_in_block<WF_SURVEY_THREADS>(counters, WF_BINS * 4);
    wf_sync_block();
    wf_visit_items<4>(&state, 0, wf_resolve_count(launch.count), (int64_t)wf_block() * WF_SURVEY_THREADS + wf_thread(),
                      (int64_t)wf_blocks() * WF_SURVEY_THREADS,
                      [&](const wf_item &key) { wf_atomic_add_u32(counters + wf_magnitude{}.of(key), 1); });
    wf_sync_block();
    if (wf_thread() < 32) {
        const uint32_t count = counters[wf_lane()];
        wf_add_to_start(launch.segments, 0, WF_PLACES, wf_lane(), wf_warp_sum_through(count) - count);
    }
}

WF_KERNEL(wf_pass_by_magnitudes, WF_PASS_THREADS, WF_PASS_RESIDENT, wf_radix_launch) {
    wf_take_steps<wf_magnitude>(&state, launch);
}
#endif
