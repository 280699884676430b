/* Comes first in a radix sort. It finds which segments are sorted already, copying them as it reads, and leaves a
 * segment at the first pair out of order, so that most inputs cost it one load. */
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/long_segments.cuh"

#if WF_IN_PART(4)
enum { WF_ROUNDS_PER_LOOK = 4 };
enum { WF_SURVEY_ROWS = WF_ITEM_BYTES + WF_VALUE_BYTES <= 4 ? 8 : WF_ITEM_BYTES + WF_VALUE_BYTES <= 16 ? 4 : 2 };

/* For a warp: whether the rows from `lead` on are in order. Entries from `stop` on belong to other blocks. */
WF_INLINE bool wf_survey_rows(const wf_inputs &in, const wf_radix_launch &launch, int64_t lead, int64_t stop,
                              int64_t segment_end) {
    const wf_columns &from = launch.route.stops[WF_SOURCE], &to = launch.route.stops[WF_SINK];
    const int last = wf_within(segment_end - 1 - lead, 32 * WF_SURVEY_ROWS);
    const int own_entries = wf_within(stop - lead, 32 * WF_SURVEY_ROWS);
    wf_item keys[WF_SURVEY_ROWS];
    bool falls = false;
    WF_UNROLL
    for (int row = 0; row < WF_SURVEY_ROWS; row++) {
        const int at = row * 32 + wf_lane();
        keys[row] = wf_get<wf_keys>(in, from.keys, lead + (at < last ? at : last));
        const wf_item next = wf_get<wf_keys>(in, from.keys, lead + (at < last ? at + 1 : last));
        falls |= wf_bits_of(launch.bits, next) < wf_bits_of(launch.bits, keys[row]);
    }
    if (wf_ballot(falls))
        return false;
    if (!launch.survey_copies)
        return true;
#if WF_HAS_PAYLOAD
    wf_payloads::type payloads[WF_SURVEY_ROWS];
    WF_UNROLL
    for (int row = 0; row < WF_SURVEY_ROWS; row++)
        payloads[row] = wf_get<wf_payloads>(in, from.payloads, lead + wf_within(row * 32 + wf_lane(), last));
#endif
    WF_UNROLL
    for (int row = 0; row < WF_SURVEY_ROWS; row++) {
        const int at = row * 32 + wf_lane();
        if (at < own_entries && to.keys)
            ((wf_item *)to.keys)[lead + at] = keys[row];
#if WF_HAS_PAYLOAD
        if (at < own_entries)
            ((wf_payloads::type *)to.payloads)[lead + at] = payloads[row];
#endif
    }
    return true;
}

/* For a warp. All look at the same first keys, so that they need not tell each other what they saw there. */
WF_INLINE bool wf_starts_in_order(const wf_inputs &in, const wf_radix_launch &launch, const wf_long_segment &segment) {
    const auto bits_at = [&](int at) {
        const int64_t position = segment.begin + wf_within(segment.length - 1, at);
        return wf_bits_of(launch.bits, wf_get<wf_keys>(in, launch.route.stops[WF_SOURCE].keys, position));
    };
    return !wf_ballot(bits_at(wf_lane() + 1) < bits_at(wf_lane()));
}

WF_KERNEL(wf_radix_survey, WF_SURVEY_THREADS, 2, wf_radix_launch) {
    wf_await_earlier_launch();
    wf_admit_next_launch();
    wf_zero_stale<WF_SURVEY_THREADS>(launch.scratch);
    wf_visit_own_parts(launch, [&](const wf_long_segment &segment, int64_t first, int64_t count) {
        uint64_t *is_disordered = &launch.segments.findings[segment.number].is_disordered;
        const wf_inputs in = wf_inputs_from(&state, segment.begin);
        const bool leads = first == segment.begin;
        if (leads && !launch.segments.listed)
            wf_zero_starts(launch.segments, segment.number, wf_thread(), WF_SURVEY_THREADS);
        if (!wf_starts_in_order(in, launch, segment)) {
            if (leads && !wf_thread())
                *is_disordered = true;
            return;
        }
        WF_NO_UNROLL
        for (int64_t lead = first + wf_thread() / 32 * 32 * WF_SURVEY_ROWS, round = wf_thread() / 32;
             lead < first + count; lead += WF_SURVEY_THREADS * WF_SURVEY_ROWS, round++) {
            /* Accesses to one word queue up, so a warp looks only now and then. */
            const bool is_known = round % WF_ROUNDS_PER_LOOK == 0 && !wf_lane() && wf_peek_word(is_disordered);
            const bool rises = wf_survey_rows(in, launch, lead, first + count, segment.begin + segment.length);
            if (!rises && !is_known && !wf_lane())
                wf_post_word(is_disordered, true);
            if (!rises || wf_ballot(is_known))
                return;
        }
    });
}
#endif
