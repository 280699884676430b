/* Reads the keys once to find, for every segment and place, where each bin starts and whether more than one is used.
 *
 * Shared memory has a row of counters for each byte of a 32-bit word and each digit. The lanes of a warp count in
 * different columns, so they never meet in a bank. The words of a wider image share out the columns, and the lanes
 * take them in different orders. */
#include "kernels/cuda/block/visit.cuh"
#include "kernels/cuda/sort/bucket_plan.cuh"
#include "kernels/cuda/sort/keys_and_values.cuh"
#include "kernels/cuda/sort/long_segments.cuh"

#if WF_IN_PART(3)
enum {
    WF_WORD_PLACES = WF_PLACES < 4 ? WF_PLACES : 4,
    WF_WORD_COLUMNS = WF_COLUMNS / WF_IMAGE_WORDS,
    WF_COUNTER_ROWS = WF_WORD_PLACES * WF_BINS,
    WF_HISTOGRAM_BATCH = WF_PACK > 4 ? 2 : 4
};

WF_INLINE void wf_count_digits(uint32_t *counters, wf_image bits) {
    WF_UNROLL
    for (int k = 0; k < WF_IMAGE_WORDS; k++) {
        const uint32_t column = (uint32_t)(wf_thread() + k * WF_WORD_COLUMNS) % WF_COLUMNS;
        const uint32_t word = (uint32_t)(bits >> 32 * (column / WF_WORD_COLUMNS));
        WF_UNROLL
        for (int byte = 0; byte < WF_WORD_PLACES; byte++)
            wf_atomic_add_u32((uint32_t *)((char *)(counters + byte * WF_BINS * WF_COLUMNS) +
                                           (wf_byte_at(word, byte) * WF_COLUMNS * 4 + column * 4)),
                              1);
    }
}

/* Sums the columns of each word, and leaves the sums along the diagonals. */
WF_INLINE void wf_sum_columns(uint32_t *counters) {
    WF_NO_UNROLL
    for (uint32_t row = wf_thread(); row < WF_COUNTER_ROWS; row += WF_HISTOGRAM_THREADS) {
        uint32_t *own = counters + row * WF_COLUMNS, sums[WF_IMAGE_WORDS] = {};
        WF_UNROLL
        for (int word = 0; word < WF_IMAGE_WORDS; word++) {
            WF_UNROLL_BY(8)
            for (int k = 0; k < WF_WORD_COLUMNS; k++)
                sums[word] += own[word * WF_WORD_COLUMNS + (k + row) % WF_WORD_COLUMNS];
        }
        WF_UNROLL
        for (int word = 0; word < WF_IMAGE_WORDS; word++)
            own[(word + row) % WF_COLUMNS] = sums[word];
    }
}

/* For a warp. A bin's start is the sum of its starts in every block's part. Gives whether any key lacks the digit. */
WF_INLINE bool wf_add_starts(const wf_long_segments &segments, uint32_t number, const uint32_t *counters, int place,
                             uint32_t first_digit) {
    uint32_t before = 0;
    bool varies = false;
    WF_UNROLL_BY(2)
    for (uint32_t bin = wf_lane(); bin < WF_BINS; bin += 32) {
        const uint32_t row = place % 4 * WF_BINS + bin;
        const uint32_t count = counters[row * WF_COLUMNS + (place / 4 + row) % WF_COLUMNS];
        const uint32_t through = before + wf_warp_sum_through(count);
        wf_add_to_start(segments, number, place, (int)bin, through - count);
        varies |= count && bin != first_digit;
        before = wf_shuffle_word(through, 31);
    }
    return wf_ballot(varies);
}

/* For the block. A few loose keys bring the others to where wide loads can start. */
WF_INLINE void wf_count_part(const wf_state *s, const wf_radix_launch &launch, int source, int64_t first, int64_t count,
                             uint32_t *counters) {
    const auto count_key = [&](const wf_item &key) { wf_count_digits(counters, wf_bits_of(launch.bits, key)); };
    if (WF_HAS_BUCKETS && source != WF_SOURCE) {
        enum { BATCH = WF_ITEM_BYTES <= 8 ? 4 : 2 };
        const wf_item *keys = (const wf_item *)launch.route.stops[source].keys + first;
        int64_t lead = wf_thread();
        WF_NO_UNROLL
        for (; lead + (BATCH - 1) * WF_HISTOGRAM_THREADS < count; lead += BATCH * WF_HISTOGRAM_THREADS) {
            wf_item batch[BATCH];
            WF_UNROLL
            for (int b = 0; b < BATCH; b++)
                batch[b] = keys[lead + b * WF_HISTOGRAM_THREADS];
            WF_UNROLL
            for (int b = 0; b < BATCH; b++)
                count_key(batch[b]);
        }
        WF_NO_UNROLL
        for (; lead < count; lead += WF_HISTOGRAM_THREADS)
            count_key(keys[lead]);
        return;
    }
    const int loose = wf_within(count, -first & (WF_PACK - 1));
    if (wf_thread() < loose)
        count_key(wf_load(s, first + wf_thread()));
    wf_visit_items<WF_HISTOGRAM_BATCH>(s, first + loose, count - loose, wf_thread(), WF_HISTOGRAM_THREADS, count_key);
}

WF_KERNEL(wf_radix_histogram, WF_HISTOGRAM_THREADS, 1, wf_radix_launch) {
    const wf_long_segments &segments = launch.segments;
    uint32_t *counters = (uint32_t *)wf_shared_memory();
    wf_await_earlier_launch();
    wf_admit_next_launch();
    if (!launch.is_surveyed)
        wf_zero_stale<WF_HISTOGRAM_THREADS>(launch.scratch);
    wf_zero_in_grid<WF_HISTOGRAM_THREADS>((char *)launch.status, (int64_t)wf_all_tiles(launch) * WF_BINS * 8);
    wf_visit_own_parts(launch, [&](const wf_long_segment &segment, int64_t first, int64_t count) {
        wf_findings *findings = segments.findings + segment.number;
        if (launch.is_surveyed && !findings->is_disordered)
            return;
        const wf_image first_bits =
            wf_bits_of(launch.bits, wf_get<wf_keys>({&state}, launch.route.stops[segment.source].keys, segment.begin));
        wf_zero_in_block<WF_HISTOGRAM_THREADS>(counters, WF_COUNTER_ROWS * WF_COLUMNS * 4);
        wf_sync_block();
        wf_count_part(&state, launch, segment.source, first, count, counters);
        wf_sync_block();
        wf_sum_columns(counters);
        wf_sync_block();
        const int place = wf_warp();
        const uint32_t first_digit = (uint8_t)(first_bits >> WF_DIGIT_BITS * (place % WF_PLACES));
        const bool plans = WF_HAS_BUCKETS && launch.most_bucket_entries;
        const bool varies = place < WF_PLACES && wf_add_starts(segments, segment.number, counters, place, first_digit);
        if (varies && !wf_lane() && (plans || wf_is_flat(segments))) {
            wf_atomic_or_u64(&findings->varying, 1U << place);
        } else if (varies && !wf_lane()) {
            const wf_findings seen = {true, wf_atomic_or_u64(&findings->varying, 1U << place) | 1U << place};
            wf_atomic_max_u32(&segments.progress->steps, wf_steps_of(launch, segment, seen));
        }
        wf_sync_block();
        if (plans && wf_may_gain_by_plan(launch, varies))
            wf_plan_if_counted(launch, segment, count);
    });
}
#endif
